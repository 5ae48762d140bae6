// Sending the key, forms, hotkeys, search as you type, copying, keeping a selection, and dropped files.

const KEY_HEADER = "kept-key";
const TYPING_PAUSE_MS = 120;
const PROGRESS_MS = 500;
const COPIED_MS = 1500;
/** A click or a key that comes sooner than this after a page has appeared was meant for the page before. */
const GLANCE_MS = 400;
const FIELD = "textarea, select, input:not([type=hidden])";
const TYPED_IN = "textarea, select, input:not([type=checkbox], [type=radio])";
const UNREACHABLE = "The server did not answer. Check that kept serve is still running.";

/** @param {string} selector @param {ParentNode} within */
const find = (selector, within = document) => /** @type {HTMLElement | null} */ (within.querySelector(selector));

/** @param {string} selector @param {ParentNode} within */
const findAll = (selector, within = document) => /** @type {HTMLElement[]} */ ([...within.querySelectorAll(selector)]);

/** @param {string} page */
const parse = (page) => new DOMParser().parseFromString(page, "text/html");

/** @param {FormData} data */
const encode = (data) => new URLSearchParams([...data].map(([name, value]) => [name, String(value)]));

/** @param {string} tag @param {string} className @param {string} text */
const make = (tag, className, text = "") =>
  Object.assign(document.createElement(tag), { className, textContent: text });

/** The message in a page that reports a failure. @param {string} page */
function failure(page) {
  const message = make("p", "failure", find("#failure", parse(page))?.textContent ?? (page || UNREACHABLE));
  message.role = "alert";
  return message;
}

/** @param {{ ok: boolean, text: string }} answer */
const shown = ({ ok, text }) => (ok ? parse(text).body.childNodes : [failure(text)]);

const ownerKey = () => localStorage.getItem(KEY_HEADER) ?? "";

/** Keeps the key from the owner's link. Any other address brings the locked page, and is asked for again with the key. */
function enter() {
  const token = new URLSearchParams(location.search).get("token");
  const isLocked = find("#locked");
  if (token) history.replaceState(null, "", location.pathname);
  if (token && !isLocked) localStorage.setItem(KEY_HEADER, token);
  if (!isLocked) return;
  // Waiting here makes it part of loading the page, so the browser restores the scrolling as usual.
  const request = new XMLHttpRequest();
  request.open("GET", location.href, false);
  request.setRequestHeader(KEY_HEADER, ownerKey());
  request.send();
  const page = parse(request.responseText);
  document.title = page.title;
  document.body.replaceWith(page.body);
  history.replaceState(null, "", request.responseURL + location.hash);
  find("#locked")?.removeAttribute("hidden");
  find("[autofocus]")?.focus();
  // Firefox may have looked for #marked already, in the locked page. Going back or reloading keeps the reader's place.
  const [arrival] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
  if (arrival?.type === "navigate") document.getElementById(location.hash.slice(1))?.scrollIntoView();
}
enter();

/** @param {string} url @param {RequestInit} options */
async function ask(url, options = {}) {
  try {
    const response = await fetch(url, { ...options, headers: { [KEY_HEADER]: ownerKey() } });
    return { ok: response.ok, text: await response.text(), movedTo: response.redirected ? response.url : null };
  } catch {
    return { ok: false, text: "", movedTo: null };
  }
}

async function countWaiting() {
  const badge = find("#waiting");
  const answer = badge && (await ask("/review/count"));
  if (answer?.ok && badge) badge.textContent = answer.text;
}

let shownPath = location.pathname;

/** Puts another page in the place of this one. @param {string} text */
function replacePage(text) {
  const page = parse(text);
  for (const part of [".extras", "main"]) find(part)?.replaceWith(find(part, page) ?? "");
  document.title = page.title;
  for (const button of findAll("[data-accepts]")) {
    button.toggleAttribute("disabled", true);
    setTimeout(() => button.removeAttribute("disabled"), GLANCE_MS);
  }
  countWaiting();
}

// What was typed or ticked is never dropped unasked. A group's ticks only choose, and are nothing to lose.
document.addEventListener("input", ({ target }) => {
  const field = /** @type {HTMLInputElement} */ (target);
  if (field.form?.method === "post" && !field.matches(".group [type=checkbox]")) field.form.dataset.unsaved = "";
});
addEventListener("beforeunload", (event) => find("[data-unsaved], #uploads progress") && event.preventDefault());

// A refused form keeps what was typed into it, and says why beside it.
document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!(form instanceof HTMLFormElement) || form.method !== "post") return;
  event.preventDefault();
  if (find("[aria-busy]") || (form.dataset.confirm && !confirm(form.dataset.confirm))) return;
  const isLosing = findAll("[data-unsaved]").some((other) => other !== form);
  if (isLosing && !confirm("Another form on this page has changes that are not saved. Go on without them?")) return;
  form.ariaBusy = "true";
  const answer = await ask(form.action, { method: "POST", body: encode(new FormData(form, event.submitter)) });
  form.ariaBusy = null;
  find(".failure[role=alert]")?.remove();
  if (!answer.ok) return (form.matches(".inline") ? form.parentElement : form)?.append(failure(answer.text));
  replacePage(answer.text);
  const address = new URL(answer.movedTo ?? location.href);
  history[address.pathname === shownPath ? "replaceState" : "pushState"](null, "", address);
  shownPath = location.pathname;
  find("main")?.focus({ preventScroll: true });
  scrollTo(0, 0);
});

addEventListener("popstate", () => location.pathname === shownPath || location.reload());

document.addEventListener("click", (event) => {
  const control = /** @type {Element} */ (event.target).closest("button, .button");
  // The second half of a double click would land on whatever has taken the first one's place.
  if (control && event.detail > 1) return event.preventDefault();
  const drawer = control?.matches(".drawer > summary") && control.parentElement;
  if (!drawer) return;
  event.preventDefault();
  const field = drawer.toggleAttribute("open") ? find(FIELD, drawer) : null;
  field?.focus();
  if (field instanceof HTMLTextAreaElement) field.selectionStart = field.value.length;
});

document.addEventListener("keydown", (event) => {
  const target = /** @type {HTMLElement} */ (event.target);
  const hasModifier = event.ctrlKey || event.metaKey || event.altKey;
  const drawer = find(".drawer[open] > summary");
  const isInForm = drawer || target.matches(TYPED_IN) || find("[data-unsaved]:not(.drawer *)");
  if (event.key === "Escape" && drawer) {
    drawer.click();
    drawer.focus();
  } else if (event.key === "Enter" && hasModifier && target instanceof HTMLTextAreaElement) {
    target.form?.requestSubmit(find("button.primary", target.form));
  } else if (!hasModifier && !event.repeat && !isInForm) {
    const key = event.shiftKey ? event.key : event.key.toLowerCase();
    const control = find(`[data-key="${CSS.escape(key)}"]`);
    if (!control || control.closest("[hidden]") || find("[aria-busy]")) return;
    event.preventDefault();
    control.click();
  }
});

// Search as you type. Only the latest question's answer is shown.
let question = 0;
document.addEventListener("input", async (event) => {
  const form = /** @type {HTMLInputElement} */ (event.target).form;
  if (form?.id !== "search") return;
  const own = ++question;
  await new Promise((resolve) => setTimeout(resolve, TYPING_PAUSE_MS));
  if (own !== question) return;
  const query = new URLSearchParams([...encode(new FormData(form))].filter(([, value]) => value));
  const address = `${form.getAttribute("action")}?${query}`;
  const answer = await ask(`${address}&part=results`);
  if (own !== question) return;
  find("#results")?.replaceChildren(...shown(answer));
  history.replaceState(null, "", address);
  shownPath = location.pathname;
});

// The clipboard is handed a promise, since browsers let only the click itself write to it.
document.addEventListener("click", async ({ target }) => {
  if (!(target instanceof HTMLElement) || !target.matches("[data-copy], [data-copy-from]")) return;
  const fetched = async () => {
    const answer = await ask(target.dataset.copyFrom ?? "");
    if (!answer.ok) throw new Error(failure(answer.text).textContent);
    return parse(answer.text).body.textContent;
  };
  const text = Promise.resolve(target.dataset.copy ?? fetched());
  const label = (target.dataset.label ??= target.textContent);
  try {
    await Promise.all([text, navigator.clipboard.write([new ClipboardItem({ "text/plain": text })])]);
    target.textContent = "Copied";
    setTimeout(() => (target.textContent = label), COPIED_MS);
  } catch (error) {
    target.parentElement?.append(failure(`Nothing was copied. ${error instanceof Error ? error.message : ""}`));
  }
});

/** @param {string} text */
const bytes = (text) => new TextEncoder().encode(text).length;

/**
 * The bytes of the sealed text that a selection covers within one run of rendered words.
 * @param {HTMLElement} run @param {Range} selected
 */
function covered(run, selected) {
  const [from, to] = [Number(run.dataset.from), Number(run.dataset.to)];
  const length = bytes(run.textContent ?? "");
  /** @param {Node} node @param {number} offset @param {number} otherwise */
  const byteAt = (node, offset, otherwise) => {
    if (!run.contains(node)) return otherwise;
    const before = new Range();
    before.setStart(run, 0);
    before.setEnd(node, offset);
    const counted = bytes(before.toString());
    if (counted === length) return to;
    // A character that is spelt differently in the source, such as an entity, is taken whole.
    return counted === 0 || length === to - from ? from + counted : otherwise;
  };
  const { startContainer, startOffset, endContainer, endOffset } = selected;
  return { from: byteAt(startContainer, startOffset, from), to: byteAt(endContainer, endOffset, to) };
}

/** The citation of what is selected in one turn or passage, if any. @param {HTMLElement} source @param {Range} selected */
function citation(source, selected) {
  const runs = findAll("[data-from]", source).filter((run) => selected.intersectsNode(run));
  const parts = runs.map((run) => covered(run, selected)).filter((part) => part.from < part.to);
  const [first, last] = [parts[0], parts.at(-1)];
  return first && last ? [`${source.dataset.cite}:${first.from}-${last.to}`] : [];
}

// Only words that are in sight are taken, and the offer says so when that is less, or more, than it may seem.
document.addEventListener("selectionchange", () => {
  const selection = getSelection();
  const selected = selection?.rangeCount && !selection.isCollapsed ? selection.getRangeAt(0) : new Range();
  const sources = findAll("[data-cite]:not(details:not([open]) *)").filter((source) => selected.intersectsNode(source));
  const citations = sources.flatMap((source) => citation(source, selected));
  const hasFolded = findAll(".turn > details:not([open])").some((fold) => covers(selected, fold));
  const remarks = [
    citations.length > 1 && `It quotes ${citations.length} turns.`,
    hasFolded && (citations.length ? "Folded output is left out." : "Unfold this to keep its words."),
  ];
  find("#keep")?.toggleAttribute("hidden", !citations.length && !hasFolded);
  find("#keep span")?.replaceChildren(remarks.filter(Boolean).join(" "));
  find("#keep a")?.toggleAttribute("hidden", !citations.length);
  find("#keep a")?.setAttribute("href", `/new?${new URLSearchParams(citations.map((cited) => ["cite", cited]))}`);
});
find("#keep")?.addEventListener("mousedown", (event) => event.preventDefault());

/** Whether a selection does more than end where the element begins. @param {Range} selected @param {Element} element */
function covers(selected, element) {
  const within = selected.cloneRange();
  within.setStartBefore(element);
  return selected.intersectsNode(element) && within.toString() !== "";
}

/** A panel for a file, which has a bar until it is told how that ended. @param {string} name */
function panelFor(name) {
  const [panel, bar, status] = [make("div", "panel"), document.createElement("progress"), make("div", "", "Waiting")];
  bar.value = 0;
  panel.append(make("strong", "", name), bar, status);
  find("#uploads")?.append(panel);
  /** @param {Iterable<Node>} outcome */
  const end = (outcome) => {
    const close = make("button", "", "Close");
    close.onclick = () => panel.remove();
    bar.remove();
    status.replaceChildren(...outcome, close);
    showTotal();
  };
  showTotal();
  return { bar, status, end };
}

function showTotal() {
  const [left, all] = [findAll("#uploads progress").length, findAll("#uploads > .panel").length];
  find("#total")?.replaceChildren(left && all > 1 ? `${all - left} of ${all} files done. Keep this page open.` : "");
}

/**
 * Sends one file, showing first how much has gone and then how far the import has come.
 * @param {File} file @param {Record<string, string>} place @param {ReturnType<typeof panelFor>} panel
 */
async function upload(file, place, { bar, status, end }) {
  status.textContent = "";
  const request = new XMLHttpRequest();
  request.upload.onprogress = ({ loaded, total }) => {
    bar.value = loaded / total;
    if (loaded === total) bar.removeAttribute("value");
  };
  const watch = setInterval(async () => {
    const answer = await ask("/import/progress");
    if (answer.ok && bar.isConnected) status.textContent = answer.text;
  }, PROGRESS_MS);
  request.open("POST", `/import?${new URLSearchParams({ name: file.name, ...place })}`);
  request.setRequestHeader(KEY_HEADER, ownerKey());
  request.send(file);
  await new Promise((resolve) => (request.onloadend = resolve));
  clearInterval(watch);
  end(shown({ ok: request.status === 200, text: request.responseText }));
}

/** Files are sent one at a time, also when more are dropped meanwhile. */
let sending = Promise.resolve();

/** Files go where the page is. @param {File[]} files */
async function uploadAll(files) {
  const { space = "", exposure } = find("main")?.dataset ?? {};
  const chosen = /** @type {HTMLSelectElement | null} */ (find("#into select"))?.value;
  const place = { space: chosen ?? space, document: find("[data-document]")?.dataset.document ?? "" };
  const question = `The space ${space} is ${exposure}, so others can read what is kept in it. Keep this there?`;
  if (!files.length || (chosen === undefined && exposure && !confirm(question))) return;
  for (const file of files) {
    const panel = panelFor(file.name);
    sending = sending.then(() => upload(file, place, panel));
  }
  await sending;
  if (chosen !== undefined) return;
  // The page may list or show what has just come in.
  const address = location.href;
  const answer = await ask(address);
  if (answer.ok && address === location.href && !find("[data-unsaved], .drawer[open]")) replacePage(answer.text);
}

/** @param {DataTransfer} dropped */
function uploadDropped(dropped) {
  const folders = [...dropped.items].map((item) => item.webkitGetAsEntry()).filter((entry) => entry?.isDirectory);
  const names = folders.map((folder) => folder?.name ?? "");
  for (const name of names) panelFor(name).end([failure("This is a folder. Open it, and drop the files in it.")]);
  uploadAll([...dropped.files].filter((file) => !names.includes(file.name)));
}

document.addEventListener("change", ({ target }) => {
  if (!(target instanceof HTMLInputElement) || !target.files) return;
  uploadAll([...target.files]);
  // Or choosing the same file again would be no change.
  target.value = "";
});
for (const type of /** @type {const} */ (["dragover", "dragleave", "drop"])) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dragging", type === "dragover");
    if (type === "drop") uploadDropped(event.dataTransfer);
  });
}

countWaiting();
