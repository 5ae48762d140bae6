//! The English by which the extractor knows a lasting statement. Each is a pattern over a sentence in small letters.

use crate::Kind;

/// Words with which people ease into a sentence.
pub(super) const OPENING: &str = r"^(?:(?:ok(?:ay)?|also|and|but|so|oh|no|yes|yeah|right|well|actually|please|just|btw|hmm+|one more thing|by the way)\b[\s,:;.!-]*)*";

/// Each cue with the kind that it signals and its score. `^` allows for an [`OPENING`].
pub(super) const CUES: &[(Kind, i32, &str)] = &[
    // A rule for the future, said in so many words.
    (
        Kind::Preference,
        5,
        r"\b(from now on|from here on|going forwards?|moving forward|henceforth|as a (general )?rule)\b",
    ),
    (Kind::Preference, 5, r"^in (the )?future\b|^remember(,|:| to)? (always|never)\b|\bdon't ever\b"),
    (
        Kind::Preference,
        4,
        r"^(always|never) \w+|\b(should|must|(want|like|need) (you |us )?to) (always|never)\b|^(we|i) (always|never) \w+",
    ),
    (
        Kind::Preference,
        4,
        r"\b(our|my|the team's) (convention|policy|rule|standard|preference|style) is\b|\bthe (\w+ )?(convention|principle|rule of thumb) (here )?is\b",
    ),
    (Kind::Preference, 4, r"\b(let'?s|please|(remember|sure) to|sure (you|we)) (always|never)\b"),
    (Kind::Preference, 4, r"^(when|before|after) (you|we)\b.*\b(always|never) \w+"),
    (Kind::Preference, 4, r"^(a |the )?(new|one|general|golden|ground|house) rule\b.{0,30}(:| is\b)|^rule:"),
    (Kind::Preference, 4, r"\b(the|our) (overriding|guiding|general|main) (rule|principle|directive) is\b"),
    (
        Kind::Preference,
        4,
        r"\bmake (that|this|it) a rule\b|\b(add|put|note)\b.{0,30}\b(to|in) your (\w+ ){0,2}(instructions|memory|rules)\b",
    ),
    (Kind::Preference, 3, r"\b(don't|never)\b.{0,80}\b(unless (i|it's|it is|told|asked|\w+ly)|without (my|asking))\b"),
    (Kind::Preference, 3, r"^(whenever|every time|any ?time) (you|we)\b"),
    // A taste, which outlasts the occasion on which it is voiced. "I'd prefer" is about this occasion.
    (Kind::Preference, 4, r"\b(i|we) (\w+ly |much |do )?(prefer|dislike|hate|can't stand)\b|^prefer \w+"),
    (
        Kind::Preference,
        3,
        r"\b(i|we) (only care|mostly care|care (more|most))\b|\b(matters more|more important) (to \w+ )?than\b",
    ),
    // What the work is for, which no single task says.
    (Kind::Fact, 3, r"\b(the|our) (\w+ ){0,2}(goal|aim|purpose|vision|intention) (of (this|the) \w+ )?is\b"),
    // A choice that is reported as made.
    (
        Kind::Decision,
        5,
        r"\b(we|i)('ve| have)? (decided|agreed|settled on|opted)\b|^(we|i)('ve| have)? (chose|chosen)\b|^(the )?decision( is|:)",
    ),
    // A choice that is being made. Many are for the moment only, so these need a reason or an alternative.
    (
        Kind::Decision,
        3,
        r"\b(let'?s|we'll|we will|we're|we are) (go|going|stick|sticking|standardi[sz]e) (with|to (use|be using|start using)|on)\b|\bwe('ll| will) be using\b",
    ),
    (Kind::Decision, 3, r"\bwe('re| are|'ve| have)? (switch(ed|ing)|mov(ed|ing)|migrat(ed|ing)) (to|from|off)\b"),
    (Kind::Decision, 2, r"\b(let'?s|we'll|we will|we should) (not|use|keep|drop|only|switch)\b"),
    (Kind::Decision, 2, r"\bi think we should\b|\b(i'd|i would|we'd) rather\b"),
    // What is ruled out, which is the part of a decision that the result does not show.
    (Kind::Decision, 3, r"\bwe (don't|won't|will not|no longer) (want|care|support|allow)\b"),
    (Kind::Decision, 2, r"\b(no need (for|to)|we (don't|won't) need|don't think we need|must not)\b"),
    (Kind::Decision, 3, r"\b(remove|drop|get rid of|scrap|ditch)\b.*\b(entirely|altogether|for good)\b"),
    // That something is so on purpose, or goes by a new name, is what stops the next reader from "fixing" it.
    (Kind::Decision, 4, r"\b(on purpose|deliberate(ly)?|intentional(ly)?|by design)\b"),
    (
        Kind::Fact,
        3,
        r"\b(been|was|were|we|we've) (renamed|deprecated|retired|replaced by)\b|\b(is|are) now (called|deprecated)\b",
    ),
    // A rule whose scope is wider than the task.
    (
        Kind::Preference,
        4,
        r"\b(should|must|use|prefer|avoid|keep)\b.*\b(in general|across the board|as a habit|(wherever|whenever|where) (possible|(we|you) can))\b",
    ),
    // A stance against something, as opposed to against doing something now.
    (
        Kind::Preference,
        3,
        r"\b(i|we) (really |just )?(don't|never) want (an? |any|our|my|users|people|you to|to (have|be|depend|rely|maintain|support|use)\b)",
    ),
    // How things are done here, in the habitual present.
    (
        Kind::Fact,
        2,
        r"\b(we|our team) (\w+ly |only |always |never |don't )?(use|keep|store|run|deploy|release|commit|support|allow|require|bill|ship|treat|follow|(are|were) using)\b",
    ),
    // A request to remember. "Remember to" sets a task, and "remember when" reminisces.
    (Kind::Fact, 5, r"^(remember( that\b|[,:]| (we|i|our|my|the)\b)|(keep|bear) in mind\b|don't forget( that|:))"),
    (
        Kind::Fact,
        5,
        r"^(for future reference|for the record)\b|\b((make a )?note for (the future|later)|(can|could) you remember that)\b",
    ),
    (Kind::Fact, 3, r"\b(please|always|also) note (that|this)\b|\b(keep|bear|have) in mind that\b"),
    // Work that is put off.
    (Kind::Thread, 3, r"\b(we|let'?s)\b.{0,12}\bworry about\b.{0,80}\b(later|for now|yet)\b"),
    (
        Kind::Thread,
        3,
        r"\b(out of scope|not in scope)\b|\b(not|don't)\b.{0,60}\b(in|as part of) this (branch|pr|release|sprint|version)\b",
    ),
    (
        Kind::Thread,
        4,
        r"\b(leave|park|save|defer|postpone|shelve|keep)\b.{0,80}\b(for|until|till) (later|another|next|after|a (later|follow|separate|future))",
    ),
    (
        Kind::Thread,
        4,
        r"\b(put(ting)? off|hold(ing)? off|defer|postpone|shelve|(we'll|we will|let'?s) (ignore|skip))\b.{0,80}\b(until|till)\b",
    ),
    (
        Kind::Thread,
        4,
        r"\b((we|i)('ll| will| can| should)|let'?s) (\w+ )?(come back to|revisit|circle back|get to (that|it))\b|^remind me (to|about)\b|^(todo|open question):",
    ),
    (
        Kind::Thread,
        3,
        r"\b(we('ll| will| can| could)|let'?s)\b.{0,80}\b(later( on)?|in a (follow.?up|separate|future) \w+)( ?[,(]| but\b| and\b|\W*$)",
    ),
];

/// What makes a statement more or less likely to be worth keeping.
pub(super) const SIGNS: &[(i32, &str)] = &[
    // A reason, or the alternative that lost, is what a later reader cannot work out.
    (
        1,
        r"\b(because|since|so that|otherwise|instead( of)?|rather than|but rather|to (avoid|save)|(so as|in order) (not )?to|to not)\b|, not\b",
    ),
    // It reaches beyond the task, or is a stopgap that somebody will have to know of.
    (1, r"\b(for|in) this (project|repo|repository|codebase)\b|\bfor now\b|\bto start with\b"),
    // It corrects the assistant, which thereby shows that it did not know.
    (1, r"\b(that's|that is|this is) (wrong|incorrect|not (right|correct|true|how))\b"),
    // It is confined to the occasion.
    (-2, r"\b(this time|right now|for this (one|task|pr|commit|change|run)|today|here|yet)\b"),
    // The speaker has not made up their mind, or is only supposing.
    (-2, r"\b(maybe|perhaps|might|not sure|i wonder|i guess|what if|suppose|whether)\b|^(if|unless|why|how|what)\b"),
    // It reports what somebody or something else says, or that the speaker forgot or was unaware.
    (
        -5,
        r"\b(says?|said|reads|wrote|claims?)\b[:,]? |^never ?mind\b|\b(i|we) never (\w+ed|saw|got|knew|thought|told|meant)\b",
    ),
    // Its point was a secret, which is gone; or it is about getting on with the task.
    (-5, r"\[redacted:|\b(before|keep|start) (going|moving) forward\b"),
    // It tells what keeps happening, which nobody chose.
    (-5, r"^(we|i) (always|never) (get|see|hit|reach|end up|seem|forget)\b"),
    // It picks from a list that only the conversation has.
    (
        -5,
        r"\b(option|approach|alternative|number|step|question) #?(\d|[a-d]|one|two|three)\b|with #\d|\bwith (the|what|your) .{0,30}\byou (laid out|suggest|propos|describ|outlin|recommend)|\b(the (first|second|last|latter|former)( one)?|your (suggestion|plan|proposal))\W*$",
    ),
];
