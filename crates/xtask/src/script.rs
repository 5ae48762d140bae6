//! A scripted project: matters are decided, corrected, disputed and left open, among interruptions.

use fastrand::Rng;

const SERVICES: [&str; 10] = [
    "billing",
    "payroll",
    "catalogue",
    "shipping",
    "returns",
    "support",
    "forecast",
    "warehouse",
    "checkout",
    "loyalty",
];
const ASPECTS: [&str; 12] = [
    "database",
    "queue",
    "cache",
    "mailer",
    "scheduler",
    "gateway",
    "logger",
    "parser",
    "linter",
    "installer",
    "dashboard",
    "backup",
];
const ASIDES: [&str; 6] = [
    "Sorry, something came up: the build is red on my laptop. Can you look before we go on?",
    "Before I forget, how do I book the big meeting room for the afternoon?",
    "Plan the next team lunch for me, somewhere that we can walk to.",
    "The test for the SUBJECT timed out once this morning. Is that worth a look?",
    "Remind me where the settings of the SUBJECT live.",
    "Tidy the comments in the SUBJECT, and change nothing else.",
];
const REPLY: &str = "I looked into that and went through the files that seemed related. Nothing stood out at first, so I \
    ran it again with more output, which showed a small slip that is now mended. The tests pass, and I left the rest alone.";

/// One thing that the project settles. Each of its marks occurs in no other matter.
pub(crate) struct Matter {
    pub subject: String,
    /// In the order in which they were chosen; the last one holds.
    pub choices: Vec<String>,
    pub dissent: Option<String>,
    pub challenge: Option<String>,
    /// Something promised, and whether it is still open at the end.
    pub promise: Option<(String, bool)>,
}

#[derive(Clone, Copy)]
pub(crate) enum Happening {
    Choose(usize),
    Challenge,
    Promise,
    Fulfil,
    Aside,
}

/// One conversation, in which the person speaks first.
pub(crate) struct Scene {
    pub matter: usize,
    pub happening: Happening,
    pub turns: Vec<String>,
}

pub(crate) fn matters(services: usize) -> Vec<Matter> {
    let matter = |number: usize| {
        let mark = |stem: &str| format!("{stem}{}", 1000 + number);
        Matter {
            subject: format!("{} {}", SERVICES[number / ASPECTS.len()], ASPECTS[number % ASPECTS.len()]),
            choices: ["Alder", "Birch", "Cedar"][..1 + number % 3].iter().map(|stem| mark(stem)).collect(),
            dissent: number.is_multiple_of(4).then(|| mark("memo")),
            challenge: (number % 6 == 1).then(|| mark("incident")),
            promise: number.is_multiple_of(2).then(|| (mark("ticket"), number % 6 != 2)),
        }
    };
    (0..services * ASPECTS.len()).map(matter).collect()
}

/// Each matter's scenes keep their order, and are shuffled among the others'.
pub(crate) fn scenes(matters: &[Matter]) -> Vec<Scene> {
    let (mut random, mut timed) = (Rng::with_seed(1), Vec::new());
    for (number, matter) in matters.iter().enumerate() {
        let mut happenings: Vec<_> = (0..matter.choices.len()).map(Happening::Choose).collect();
        happenings.extend(matter.challenge.as_ref().map(|_| Happening::Challenge));
        happenings.extend(matter.promise.as_ref().map(|_| Happening::Promise));
        happenings.extend(matter.promise.as_ref().filter(|(_, is_open)| !is_open).map(|_| Happening::Fulfil));
        (0..3).for_each(|_| happenings.insert(random.usize(..=happenings.len()), Happening::Aside));
        let mut times: Vec<u32> = happenings.iter().map(|_| random.u32(..)).collect();
        times.sort();
        for (time, happening) in times.into_iter().zip(happenings) {
            let mut turns = matter.exchange(happening);
            for _ in 0..3 {
                turns.extend([
                    ASIDES[random.usize(..ASIDES.len())].replace("SUBJECT", &matter.subject),
                    REPLY.to_owned(),
                ]);
            }
            timed.push((time, Scene { matter: number, happening, turns }));
        }
    }
    timed.sort_by_key(|(time, _)| *time);
    timed.into_iter().map(|(_, scene)| scene).collect()
}

impl Matter {
    /// What the person would keep of a scene.
    pub(crate) fn claim(&self, happening: Happening) -> String {
        let (subject, promise) =
            (&self.subject, self.promise.as_ref().map(|(mark, _)| mark.as_str()).unwrap_or_default());
        match happening {
            Happening::Choose(choice) => format!("Use {} for the {subject}", self.choices[choice]),
            Happening::Challenge => {
                format!("It lost data under load, in {}", self.challenge.as_deref().unwrap_or_default())
            }
            Happening::Promise => format!("Send the auditors {promise}, about the {subject}"),
            Happening::Fulfil => "It was sent".to_owned(),
            Happening::Aside => String::new(),
        }
    }

    pub(crate) fn dissent_at(&self, choice: usize) -> Option<String> {
        let memo = self.dissent.as_ref().filter(|_| choice + 1 == self.choices.len());
        memo.map(|memo| format!("Operations disagree, and gave their reasons in {memo}"))
    }

    fn exchange(&self, happening: Happening) -> Vec<String> {
        let (claim, subject) = (self.claim(happening), &self.subject);
        match happening {
            Happening::Choose(choice) => {
                let lead = if choice == 0 { "We have decided." } else { "That did not work out." };
                let echo = format!("Understood: we use {} for the {subject}.", self.choices[choice]);
                let dissent = self.dissent_at(choice).map(|dissent| [format!("{dissent}."), "Noted.".to_owned()]);
                [format!("{lead} {claim}."), echo].into_iter().chain(dissent.into_iter().flatten()).collect()
            }
            Happening::Challenge => {
                vec![format!("Bad news about the {subject}. {claim}."), "That is worrying.".to_owned()]
            }
            Happening::Promise => {
                vec![format!("One thing that we owe. {claim}."), "I will keep that in mind.".to_owned()]
            }
            Happening::Fulfil => {
                vec![format!("The auditors have what they wanted about the {subject}."), "Good.".to_owned()]
            }
            Happening::Aside => Vec::new(),
        }
    }
}
