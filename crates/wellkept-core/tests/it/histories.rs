//! Random histories, against a naive model that keeps a whole copy of its state for each day.

use std::collections::BTreeSet;

use fastrand::Rng;
use wellkept_core::*;

use crate::world::{World, march, with};

const FIRST_DAY: u8 = 3;
const LAST_DAY: u8 = 9;
const STEPS_A_DAY: usize = 4;

#[derive(Clone)]
struct Claim {
    id: String,
    text: String,
    /// Never `Superseded`.
    decided: Standing,
    start: u8,
    until: Option<u8>,
    revoked: Option<u8>,
    /// It has been accepted, and that was not undone.
    counts: bool,
    by_agent: bool,
    replaces: Option<String>,
    depends_on: Option<String>,
}

#[derive(Clone, Default)]
struct State(Vec<Claim>);

impl State {
    fn get(&mut self, id: &str) -> &mut Claim {
        self.0.iter_mut().find(|claim| claim.id == id).unwrap()
    }

    fn successors(&self, old: &Claim) -> impl Iterator<Item = &Claim> {
        self.0.iter().filter(move |new| new.counts && new.replaces.as_ref() == Some(&old.id))
    }

    /// The earliest start of anything that came after it.
    fn replaced(&self, claim: &Claim) -> Option<u8> {
        self.successors(claim).flat_map(|new| self.replaced(new).into_iter().chain([new.start])).min()
    }

    fn standing(&self, claim: &Claim) -> Standing {
        match claim.decided {
            Standing::Accepted if self.successors(claim).next().is_some() => Standing::Superseded,
            decided => decided,
        }
    }

    fn ids(&self, standing: Standing) -> Vec<String> {
        self.0.iter().filter(|claim| self.standing(claim) == standing).map(|claim| claim.id.clone()).collect()
    }

    /// The notes and proposals in force, or those that held on a day.
    fn answer(&self, as_of: Option<u8>) -> BTreeSet<(String, Standing)> {
        let holds = |claim: &&Claim| match as_of {
            None => matches!(self.standing(claim), Standing::Accepted | Standing::Proposed),
            Some(day) => {
                let mut ends = self.replaced(claim).into_iter().chain(claim.until).chain(claim.revoked);
                (claim.counts || claim.decided == Standing::Proposed) && claim.start <= day && ends.all(|end| day < end)
            }
        };
        self.0.iter().filter(holds).map(|claim| (claim.text.clone(), self.standing(claim))).collect()
    }

    fn is_stale(&self, claim: &Claim) -> bool {
        let has_fallen = |id: &String| {
            let ground = self.0.iter().find(|ground| ground.id == *id);
            ground.is_none_or(|ground| {
                self.standing(ground) != Standing::Accepted && ground.decided != Standing::Proposed
                    || self.is_stale(ground)
            })
        };
        claim.until.is_some_and(|until| until <= LAST_DAY) || claim.depends_on.as_ref().is_some_and(has_fallen)
    }
}

struct Run {
    world: World,
    random: Rng,
    state: State,
    /// The state at the end of each day.
    days: Vec<State>,
    /// The note as it was before each decision that can be undone.
    decisions: Vec<Claim>,
}

impl Run {
    fn words(&mut self) -> String {
        format!("claim {:08x}", self.random.u32(..))
    }

    fn pick(&mut self, standing: Standing) -> Option<String> {
        self.random.choice(self.state.ids(standing))
    }

    fn decide(&mut self, id: &str) -> &mut Claim {
        self.decisions.push(self.state.get(id).clone());
        self.state.get(id)
    }

    fn step(&mut self, day: u8) {
        let (person, accepted, proposed) =
            (self.world.person(), self.pick(Standing::Accepted), self.pick(Standing::Proposed));
        match (self.random.u8(0..17), accepted, proposed) {
            (0..=2, _, Some(id)) => {
                person.approve(&[&id]).unwrap();
                let claim = self.decide(&id);
                (claim.decided, claim.counts) = (Standing::Accepted, true);
            }
            (3, _, Some(id)) => {
                person.reject(&[&id], None).unwrap();
                self.decide(&id).decided = Standing::Rejected;
            }
            (4, Some(id), _) => {
                person.revoke(&[&id], "no longer").unwrap();
                self.revoke(&id, day);
            }
            (5, Some(id), _) => {
                let (path, text) = (self.world.show(&id).path.unwrap(), self.words());
                std::fs::write(
                    &path,
                    std::fs::read_to_string(&path).unwrap().replace(&self.state.get(&id).text, &text),
                )
                .unwrap();
                self.world.show(&id);
                self.decide(&id).text = text;
            }
            (6 | 7, ..) if !self.decisions.is_empty() => {
                let before = self.decisions.pop().unwrap();
                person.undo(Some(&before.id)).unwrap();
                *self.state.get(&before.id) = before.clone();
            }
            (8, Some(id), _) => self.forget(&id),
            (9, Some(id), _) => {
                let space = if self.world.show(&id).space == "other" { "personal" } else { "other" };
                person.relocate(&id, space).unwrap();
                self.decisions.retain(|claim| claim.id != id);
            }
            (10, _, Some(_)) => self.roll_back(),
            (_, accepted, _) => self.write(accepted, day),
        }
    }

    /// The agent wrote all that began as a proposal.
    fn roll_back(&mut self) {
        let person = self.world.person();
        person.roll_back(&person.preview_rollback("helper").unwrap()).unwrap();
        for claim in self.state.0.clone().iter().filter(|claim| claim.by_agent) {
            match claim.decided {
                Standing::Proposed => self.decide(&claim.id).decided = Standing::Rejected,
                _ if claim.counts => {
                    *self.decide(&claim.id) = Claim { decided: Standing::Revoked, counts: false, ..claim.clone() }
                }
                _ => {}
            }
        }
    }

    fn revoke(&mut self, id: &str, day: u8) {
        let claim = self.decide(id);
        (claim.decided, claim.revoked) = (Standing::Revoked, Some(day));
    }

    fn write(&mut self, other: Option<String>, day: u8) {
        let backdated = self.random.bool().then(|| self.random.u8(1..=day));
        let until = (self.random.u8(0..4) == 0).then(|| day + self.random.u8(1..4));
        let (replaces, depends_on) = match self.random.u8(0..4) {
            0 | 1 => (other, None),
            2 => (None, other),
            _ => (None, None),
        };
        let (text, counts) = (self.words(), self.random.u8(0..3) > 0);
        let draft = with::<Draft>(|draft| {
            (draft.text, draft.valid_from, draft.valid_until) = (text.clone(), backdated.map(march), until.map(march));
            draft.relations.extend(replaces.clone().map(|old| (Relation::Supersedes, old)));
            draft.relations.extend(depends_on.clone().map(|ground| (Relation::DependsOn, ground)));
        });
        let id = if counts { self.world.person().remember(&draft) } else { self.world.agent().remember(&draft) }
            .unwrap()
            .id
            .to_string();
        let decided = if counts { Standing::Accepted } else { Standing::Proposed };
        let claim = Claim {
            id,
            text,
            decided,
            start: backdated.unwrap_or(day),
            until,
            revoked: None,
            counts,
            by_agent: !counts,
            replaces,
            depends_on,
        };
        self.decisions.extend(counts.then(|| Claim { decided: Standing::Revoked, counts: false, ..claim.clone() }));
        self.state.0.push(claim);
    }

    fn forget(&mut self, id: &str) {
        let (person, before) = (self.world.person(), self.state.clone());
        person.forget(&person.preview_forget(Forget::Reference(id.to_owned())).unwrap(), true).unwrap();
        self.days.iter_mut().chain([&mut self.state]).for_each(|state| state.0.retain(|claim| claim.id != id));
        self.decisions.retain(|claim| claim.id != id);
        for old in before.0.iter().filter(|old| before.standing(old) == Standing::Superseded) {
            if self.state.ids(Standing::Accepted).contains(&old.id) {
                self.revoke(&old.id, before.replaced(old).into_iter().chain(old.until).min().unwrap());
            }
        }
    }

    fn check(&self, seed: u64) {
        let person = self.world.person();
        let pairs = |found: Found| found.items.into_iter().map(|item| (item.text, item.standing));
        for (known_at, state) in (FIRST_DAY..).map(Some).zip(&self.days).chain([(None, &self.state)]) {
            for as_of in (1..=LAST_DAY + 1).map(Some).chain([None]) {
                let filter = with::<Filter>(|filter| {
                    (filter.known_at, filter.as_of, filter.limit) = (known_at.map(march), as_of.map(march), Some(99))
                });
                let found: BTreeSet<_> = pairs(person.search(&Query::new("claim", filter.clone())).unwrap()).collect();
                assert_eq!(found, state.answer(as_of), "seed {seed}, known at {known_at:?}, as of {as_of:?}");
                if as_of.is_none() || known_at.is_none() {
                    let listed =
                        [Listing::Notes, Listing::Proposals].map(|listing| person.list(listing, &filter).unwrap());
                    assert_eq!(listed.into_iter().flat_map(pairs).collect::<BTreeSet<_>>(), found, "seed {seed}");
                }
            }
        }
        for claim in self.state.0.iter().filter(|claim| self.state.standing(claim) == Standing::Accepted) {
            let is_flagged =
                self.world.show(&claim.id).flags.iter().any(|flag| matches!(flag, Flag::Stale | Flag::Unsupported));
            assert_eq!(is_flagged, self.state.is_stale(claim), "seed {seed}: {}", claim.text);
        }
    }
}

/// `WELLKEPT_SEEDS=500` makes a longer run of it.
#[test]
fn random_histories_agree_with_a_naive_model() {
    for seed in 0..std::env::var("WELLKEPT_SEEDS").map_or(3, |seeds| seeds.parse().unwrap()) {
        let mut run = Run {
            world: World::new(),
            random: Rng::with_seed(seed),
            state: State::default(),
            days: Vec::new(),
            decisions: Vec::new(),
        };
        run.world
            .person()
            .create_space("other", &with(|space: &mut SpaceSettings| space.purpose = Some("More.".into())))
            .unwrap();
        for day in FIRST_DAY..=LAST_DAY {
            run.world.now = march(day);
            (0..STEPS_A_DAY).for_each(|_| run.step(day));
            run.days.push(run.state.clone());
        }
        run.check(seed);
        run.world.delete_cache();
        run.check(seed);
        assert_eq!(run.world.person().verify().unwrap().problems, []);
    }
}
