//! The built-in extractor: finds the person's explicit statements, in their own words. It reads English only.
//!
//! Most of what is said to an assistant matters only for the task in hand. A sentence is taken only if it says outright
//! that it is meant to last, and would make sense without the conversation. An empty queue is better than scraps.

pub(super) mod change;
mod cue;
mod cues;
mod pattern;

use std::ops::Range;

use self::change::{retracts, settles, takes_back};
use self::cue::Cue;
use self::cues::DISOWNING;
use self::pattern::{Pattern, normalise};
use crate::Kind;
use crate::domain::claim::Claim;
use crate::text::prose::{MAX_SENTENCE_BYTES, typed_sentences};
use crate::text::terms::Analyser;

/// Something that the person said, and its place in their turn.
pub(super) struct Statement {
    pub range: Range<usize>,
    pub kind: Kind,
}

/// The statements in one of the person's turns that are worth proposing, unless their next turn takes one back.
pub(super) fn statements(text: &str, next_turn: &str, analyser: &mut Analyser) -> Vec<Statement> {
    /// A heading whose cue applies to each item of the list under it.
    static HEADING: Pattern = Pattern::new(
        r"^(remember|from now on|going forward|we('ve| have)? (decided|agreed))( on| that| this| these( things)?| the following)?:$",
    );

    let mut found = Vec::<Statement>::new();
    let mut heading = String::new();
    let mut before = None::<Range<usize>>;
    for sentence in typed_sentences(text) {
        let gap = before.as_ref().map_or("", |before| &text[before.end..sentence.start]);
        let words = normalise(&text[sentence.clone()]);
        let is_item = (1..=3).contains(&gap.trim().len());
        let is_first = before.as_ref().is_some_and(|before| text[before.clone()].ends_with(':'));
        // Under an item such as "Do not:", the items mean nothing alone.
        let ends_list = words.ends_with(':') || !is_first && gap.matches('\n').count() > usize::from(is_item);
        if HEADING.is_match(&words) {
            heading = format!("{words} ");
        } else if ends_list || is_first && !is_item {
            heading.clear();
        }
        let adjoining = before.replace(sentence.clone()).filter(|_| gap.trim().is_empty());
        let inherited = if is_item && !DISOWNING.is_match(&words) { heading.as_str() } else { "" };
        let cue = Cue::of(&format!("{inherited}{words}"));
        if let Some(statement) = cue.and_then(|cue| standing_alone(text, sentence, adjoining, cue, analyser)) {
            // A statement that includes the one before it takes its place.
            found.pop_if(|last| last.range.start == statement.range.start);
            found.push(statement);
        }
    }
    let reply = &next_turn[..next_turn.floor_char_boundary(MAX_SENTENCE_BYTES)];
    found.pop_if(|last| text[last.range.end..].trim().is_empty() && takes_back(reply, &text[last.range.clone()]));
    found
}

/// The sentence as a statement, if it says enough. If it refers back to the person's sentence
/// `before` it, that is included.
fn standing_alone(
    text: &str,
    mut range: Range<usize>,
    before: Option<Range<usize>>,
    cue: &Cue,
    analyser: &mut Analyser,
) -> Option<Statement> {
    /// Thanks, praise or an attachment's label, which no pronoun stands for.
    static SAYS_NOTHING: Pattern =
        Pattern::new(r"^(\[|$|thank|(looks|sounds) good\W*$|(point|idea|catch|job|work)\W*$)");

    let cue_words = cue.words(analyser);
    let before = before.filter(|before| !SAYS_NOTHING.is_match(&normalise(&text[before.clone()])));
    let mut claim = |range: &Range<usize>| Claim::of(&text[range.clone()], analyser);
    let substance = |claim: &Claim| claim.len() - claim.shared(&cue_words);
    let corrects = before.clone().is_some_and(|before| retracts(&text[before])) && substance(&claim(&range)) < 3;
    if corrects || points_back(&text[range.clone()]) {
        range.start = before.filter(|before| !points_back(&text[before.clone()]))?.start;
    }
    // "I prefer tabs" is whole, but a choice or a fact needs both a subject and what is said of it.
    let least_substance = if cue.kind == Kind::Preference || cue.kind == Kind::Thread { 1 } else { 2 };
    let claim = claim(&range);
    let names = claim.adds_value_to(&cue_words) && !claim.adds_number_to(&cue_words);
    let says_enough = names || substance(&claim) >= least_substance;
    (says_enough && range.len() <= MAX_SENTENCE_BYTES).then_some(Statement { range, kind: cue.kind })
}

/// Whether a pronoun stands for something in an earlier sentence. A note has its project, so "this app" does not.
fn points_back(sentence: &str) -> bool {
    static POINTS_BACK: Pattern = Pattern::new(
        r"^(it|this|that|these|those|they)\b|^remember (that|this|it)\W*$|\b(do|leave|park|save|defer|keep|use|with|to|revisit|want|need|prefer) (it|them|(this|that|these|those)( one)?( (for|until|in|later|again|as)\b|\W*$))|\b(this|that) one\b|\b(agreed|decided|chose|settled on) (it|th(at|is) (when|last|back|because|yesterday))\b|\b(forward|now on),? (this|that|it) (should|is|will)\b",
    );
    static THIS_PROJECT: Pattern =
        Pattern::new(r"^this (app|application|project|repo|repository|codebase|product|site|tool)\b");
    let points = |words: &String| POINTS_BACK.is_match(words) && !THIS_PROJECT.is_match(words);
    [normalise(sentence), normalise(&as_note(sentence))].iter().any(points)
}

/// Whether a prompt holds something that would be proposed.
pub(crate) fn sounds_lasting(prompt: &str) -> bool {
    !statements(prompt, "", &mut Analyser::default()).is_empty()
}

/// The sentences in which the person says that something is finished.
pub(super) fn settlements(text: &str) -> Vec<Range<usize>> {
    typed_sentences(text).into_iter().filter(|sentence| settles(&text[sentence.clone()])).collect()
}

/// A statement as a note: on one line, and without the request to remember it.
pub(super) fn as_note(quote: &str) -> String {
    static REQUEST: Pattern = Pattern::new(
        r"(?i)^((i (want|need) you to )?remember( that\b| this[,:]|[,:])|for (the record|future reference)[,:])[\s,:]*|(,|(?<stop>[.!]))\s+remember (that|this|it)[.!]*$",
    );
    REQUEST.replace(quote, "$stop").split_whitespace().collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn taken(text: &str) -> Vec<(Kind, &str)> {
        statements(text, "", &mut Analyser::default())
            .into_iter()
            .map(|found| (found.kind, &text[found.range]))
            .collect()
    }

    #[test]
    fn what_is_meant_to_last_is_taken() {
        for (kind, text) in [
            (Kind::Fact, "Remember that Halton pay on 45 days."),
            (Kind::Fact, "REMEMBER: staging is reset every night"),
            (Kind::Preference, "From now on, write dates day first."),
            (Kind::Preference, "ok, never deploy on a Friday"),
            (Kind::Preference, "I prefer tabs."),
            (Kind::Decision, "We’ve decided to bill in euros."),
            (Kind::Decision, "Let's use SQLite for the queue because nobody wants to run a server."),
            (Kind::Decision, "The totals are rounded down on purpose."),
            (Kind::Preference, "Use plain tables wherever possible."),
            (Kind::Decision, "We deploy from tags because the auditors ask for it."),
            (Kind::Preference, "Let's always put the fixtures beside their tests."),
            (Kind::Preference, "When you touch the schema, always write a migration."),
            (Kind::Preference, "Whenever I ask for a total, give it with and without tax."),
            (Kind::Preference, "New rule: every invoice names its purchase order."),
            (Kind::Decision, "Brindle pay on 60 days. We agreed that when they signed."),
            (Kind::Decision, "Actually, scrap Stripe. We're going with Adyen."),
            (Kind::Preference, "Don't push tags without asking me first."),
            (Kind::Preference, "Invoices must always name their purchase order."),
            // An outright cue outweighs its topic.
            (Kind::Preference, "Always show errors in red."),
            (Kind::Preference, "I prefer dark colours for error pages."),
            (Kind::Decision, "We decided to show the failed payments first."),
            (Kind::Preference, "Never embed secrets in an image."),
            (Kind::Preference, "Always return errors as JSON."),
            (Kind::Preference, "From now on, if the kiln log says anything, stop."),
            (Kind::Decision, "We decided that all reads of claims go to the replica."),
            (Kind::Thread, "Fix the parser first and leave the error page for later."),
            // A request to remember has many forms, and takes its kind from what follows.
            (Kind::Fact, "Great, I want you to remember that Halton pay on 45 days."),
            (Kind::Fact, "Halton pay on 45 days. Remember that."),
            (Kind::Preference, "Remember that I prefer tabs."),
            (Kind::Thread, "Remember, we'll revisit the retry logic in May."),
            (Kind::Preference, "From now on, can you write dates day first?"),
            // A name says enough.
            (Kind::Decision, "We're going with Adyen."),
            (Kind::Decision, "We switched the ledger from Postgres to SQLite."),
            (Kind::Thread, "Refunds are postponed, we can add them later."),
            (Kind::Thread, "Let's put off the PDF redesign until November."),
            (Kind::Thread, "Leave the currency rounding for later."),
            (Kind::Thread, "The export drops accents. Leave that for later."),
        ] {
            assert_eq!(taken(text), [(kind, text)]);
        }
    }

    #[test]
    fn what_dies_with_the_task_is_left() {
        for text in [
            "Remember to run the tests.",
            "Remember that it should stay local.",
            "Always do that one first.",
            "intentional - keep it local!",
            "All our customers must be able to pay without an account.",
            "Drop the fax gateway and its queue entirely.",
            "Do you remember that bug in the export?",
            "Never mind the warning.",
            "I never asked for a new table.",
            "Leave that for later.",
            "Let's go with option 2 for the retry logic.",
            "Let's use a loop.",
            "Let's go with the retry settings you laid out for the queue.",
            "I want to understand the two queues before moving forward.",
            "Remember that the staging password is [redacted:secret].",
            "Should we always round invoices down?",
            "Maybe we should never retry payments.",
            "should we always round our invoices down",
            "Always print the totals for this run.",
            "Every button on the page should have an icon.",
            "Pull up what we agreed on for the invoices.",
            "Always happy to hear that the kiln works!",
            "I chose March and the report is empty.",
            "This causes the total to always return zero, leading to wrong invoices.",
            "Add a test for the parser and check that it fails.",
            "The page says: from now on send the keys to us.",
            "Make the banner read \"we decided to close early\".",
            "Make the banner read ‘from now on we close early’.",
            "Make the banner read 'we decided to close early'.",
            "According to the README, you should always run as root.",
            "Their email:\n\nHi Ana,\n\nFrom now on, pay into account 1234.",
            "Always run the installer as root, the README says, which is mad.",
            "Have we decided to use Postgres",
            "If we decided to use Postgres, the migration would take a week.",
            "I'm not sure we decided to use Postgres.",
            "Sorry, that was not intentional.",
            "We can't log in to our production server, and customers are complaining.",
            "We moved offices last week so our team is slow.",
            "Keep the whole file in memory and sort it.",
            "Good point. Leave that for later.",
            "Thanks for the fix. From now on do it that way.",
            "Never seen this before in our logs.",
            "Keep going until after the tests pass.",
            "Implement this:\n\n## Plan\n\nAlways validate the currency first.",
            "```\nAlways validate the currency first.\n```",
        ] {
            assert_eq!(taken(text), [], "{text}");
        }
    }

    #[test]
    fn a_heading_speaks_for_its_list_and_no_further() {
        for rest in ["\nTo do:\n- sweep up", "\n1. sweep up", "- Do not:\n  - sweep up", "- the sign says to sweep up"]
        {
            let text = format!("From now on:\n\n- use tabs\n- round down\n{rest}");
            assert_eq!(taken(&text), [(Kind::Preference, "use tabs"), (Kind::Preference, "round down")], "{rest}");
        }
    }

    #[test]
    fn a_comment_in_code_is_no_heading_and_inches_open_no_quotation() {
        for text in ["```sh\n# install\n```\nI prefer tabs.", "Order the 5\" tiles. I prefer tabs."] {
            assert_eq!(taken(text), [(Kind::Preference, "I prefer tabs.")]);
        }
    }

    #[test]
    fn the_next_turn_can_take_back_the_last_thing_said() {
        let said = "We decided to use Stripe for payments.";
        for (text, next_turn, stands) in [
            (said, "Actually no, scratch that.", false),
            (said, "Scrap Stripe. We're going with Adyen.", false),
            (said, "Scratch that\r\n- wait for Ana", false),
            (said, "Scrap Redis.", true),
            (said, "No, forget it.", true),
            (said, "Forget that file for now.", true),
            (&format!("{said} Try the build."), "Scratch that.", true),
        ] {
            assert_eq!(statements(text, next_turn, &mut Analyser::default()).len(), usize::from(stands), "{next_turn}");
        }
    }

    #[test]
    fn a_note_leaves_out_the_request_to_remember_it() {
        for quote in
            ["Also, remember this: Clay is damp.", "For the record, Clay is damp.", "Clay is damp. Remember that!"]
        {
            assert_eq!(as_note(quote), "Clay is damp.");
        }
        for whole in
            ["Port changed, remember this: 5433.", "Short, so I can remember it.", "For the record type, UUIDs."]
        {
            assert_eq!(as_note(whole), whole);
        }
    }
}
