// Keys, search as you type, keeping a selection, and dropped files. Everything else works without this script.

const TYPING_PAUSE_MS = 120;
const PROGRESS_MS = 500;
const TYPED_IN = "textarea, select, input:not([type=checkbox], [type=radio])";
const UNREACHABLE = "The server did not answer. Check that kept serve is still running.";

/** @param {string} selector @param {ParentNode} within */
const find = (selector, within = document) => /** @type {HTMLElement | null} */ (within.querySelector(selector));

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

/** @param {string} url @param {RequestInit} options */
async function ask(url, options = {}) {
  try {
    const response = await fetch(url, options);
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

// A refused form keeps what was typed into it, and says why beside it.
document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!(form instanceof HTMLFormElement) || form.method !== "post") return;
  event.preventDefault();
  if (find("[aria-busy]")) return;
  form.ariaBusy = "true";
  const answer = await ask(form.action, { method: "POST", body: encode(new FormData(form, event.submitter)) });
  form.ariaBusy = null;
  find(".failure[role]")?.remove();
  if (!answer.ok) return (form.matches(".inline") ? form.parentElement : form)?.append(failure(answer.text));
  const page = parse(answer.text);
  find("main")?.replaceWith(find("main", page) ?? "");
  document.title = page.title;
  const address = new URL(answer.movedTo ?? location.href);
  history[address.pathname === shownPath ? "replaceState" : "pushState"](null, "", address);
  shownPath = location.pathname;
  find("main")?.focus({ preventScroll: true });
  scrollTo(0, 0);
  countWaiting();
});

addEventListener("popstate", () => location.pathname === shownPath || location.reload());

document.addEventListener("keydown", (event) => {
  const target = /** @type {HTMLElement} */ (event.target);
  const hasModifier = event.ctrlKey || event.metaKey || event.altKey;
  const drawer = find(".drawer[open] > summary");
  if (event.key === "Escape" && drawer) {
    drawer.click();
    drawer.focus();
  } else if (event.key === "Enter" && hasModifier && target instanceof HTMLTextAreaElement) {
    target.form?.requestSubmit(find("button.primary", target.form));
  } else if (!hasModifier && !event.repeat && !target.matches(TYPED_IN)) {
    const key = event.shiftKey ? event.key : event.key.toLowerCase();
    const control = find(`[data-key="${CSS.escape(key)}"]:not([hidden])`);
    if (!control || find("[aria-busy]")) return;
    event.preventDefault();
    control.click();
    find(".drawer[open] :is(textarea, input:not([type=hidden]))")?.focus();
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
  const answer = await ask(`/search?${query}&part=results`);
  if (own !== question) return;
  find("#results")?.replaceChildren(...shown(answer));
  history.replaceState(null, "", `/search?${query}`);
});

/** @param {string} text */
const bytes = (text) => new TextEncoder().encode(text).length;

/**
 * The bytes of the sealed text that a selection covers within one run of rendered words.
 * @param {HTMLElement} run @param {Range} selected
 */
function covered(run, selected) {
  const [from, to] = [Number(run.dataset.from), Number(run.dataset.to)];
  // A run that is spelt differently in the source, such as an entity, is taken whole.
  const isLiteral = bytes(run.textContent ?? "") === to - from;
  /** @param {Node} node @param {number} offset @param {number} otherwise */
  const byteAt = (node, offset, otherwise) => {
    if (!isLiteral || !run.contains(node)) return otherwise;
    const before = new Range();
    before.setStart(run, 0);
    before.setEnd(node, offset);
    return from + bytes(before.toString());
  };
  const { startContainer, startOffset, endContainer, endOffset } = selected;
  return { from: byteAt(startContainer, startOffset, from), to: byteAt(endContainer, endOffset, to) };
}

/** The citation of what is selected, as far as it lies in the turn or passage where it begins. */
function selectedCitation() {
  const selection = getSelection();
  if (!selection?.rangeCount || selection.isCollapsed) return null;
  const selected = selection.getRangeAt(0);
  const source = [...document.querySelectorAll("[data-cite]")].find((element) => selected.intersectsNode(element));
  if (!(source instanceof HTMLElement)) return null;
  const runs = [...source.querySelectorAll("span")].filter((run) => run.dataset.from && selected.intersectsNode(run));
  const parts = runs.map((run) => covered(run, selected)).filter((part) => part.from < part.to);
  const [first, last, start] = [parts[0], parts.at(-1), Number(source.dataset.start ?? 0)];
  return first && last ? `${source.dataset.cite}:${start + first.from}-${start + last.to}` : null;
}

document.addEventListener("selectionchange", () => {
  const [keep, citation] = [find("#keep"), selectedCitation()];
  keep?.toggleAttribute("hidden", !citation);
  keep?.setAttribute("href", `/new?cite=${citation}`);
});
find("#keep")?.addEventListener("mousedown", (event) => event.preventDefault());

/** Sends one file, showing first how much has gone and then how far the import has come. @param {File} file */
async function upload(file) {
  const [panel, bar, status] = [make("div", "panel"), document.createElement("progress"), make("div", "")];
  panel.append(make("strong", "", file.name), bar, status);
  find("#uploads")?.append(panel);
  const space = /** @type {HTMLSelectElement | null} */ (find("#into"))?.value ?? "";
  const request = new XMLHttpRequest();
  request.upload.onprogress = ({ loaded, total }) => {
    bar.value = loaded / total;
    if (loaded === total) bar.removeAttribute("value");
  };
  const watch = setInterval(async () => {
    const answer = await ask("/import/progress");
    if (answer.ok && bar.isConnected) status.textContent = answer.text;
  }, PROGRESS_MS);
  request.open("POST", `/import?${new URLSearchParams({ name: file.name, space })}`);
  request.send(file);
  await new Promise((resolve) => (request.onloadend = resolve));
  clearInterval(watch);
  bar.remove();
  const close = make("button", "", "Close");
  close.onclick = () => panel.remove();
  status.replaceChildren(...shown({ ok: request.status === 200, text: request.responseText }), close);
}

/** @param {FileList | null | undefined} files */
async function uploadAll(files) {
  for (const file of [...(files ?? [])]) await upload(file);
}

document.addEventListener("change", ({ target }) => target instanceof HTMLInputElement && uploadAll(target.files));
for (const type of /** @type {const} */ (["dragover", "dragleave", "drop"])) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dragging", type === "dragover");
    if (type === "drop") uploadAll(event.dataTransfer.files);
  });
}

countWaiting();
