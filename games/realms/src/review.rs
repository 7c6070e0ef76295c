//! A location's monthly review: its pops merge, split, migrate and retrain, and its market is set anew.
//!
//! Spawns fill the rows that the same day's despawns leave, and both happen in one district. So pops stay grouped by
//! location without ever being sorted.

use std::ops::Range;

use phalanx_core::*;

use crate::{Counters, Event, Job, LocationId, Pop, Realms, land::Atlas, life::Resident, state::JOBS};

/// What a review counted in a location.
#[derive(Clone, Copy, Default)]
struct Tally {
    workers: [u64; JOBS],
    mood: Fix32,
}

/// What reviews want done.
#[derive(Default)]
struct Findings {
    tallies: Vec<(LocationId, Tally)>,
    changed: Vec<(u32, Pop)>,
    edits: Edits<Pop>,
    counters: Counters,
}

impl Merge for Findings {
    fn merge(&mut self, later: Self) {
        self.tallies.merge(later.tallies);
        self.changed.merge(later.changed);
        self.edits.merge(later.edits);
        self.counters.add(&later.counters);
    }
}

/// A copy of a pop under review.
struct Member {
    row: u32,
    pop: Pop,
    fate: Fate,
}

#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Unchanged,
    Changed,
    Merged,
}

/// The residents' rows, location by location, and where each location's rows start.
fn group(district: &Range<LocationId>, residents: &[Resident]) -> (Vec<u32>, Vec<usize>) {
    let neighbours = || residents.chunk_by(|a, b| a.0 == b.0).map(|run| ((run[0].0 - district.start) as usize, run));
    let mut starts = vec![0; district.len() + 1];
    neighbours().for_each(|(index, run)| starts[index + 1] += run.len());
    (1..starts.len()).for_each(|index| starts[index] += starts[index - 1]);
    let (mut rows, mut next) = (vec![0; residents.len()], starts.clone());
    for (index, run) in neighbours() {
        rows[next[index]..].iter_mut().zip(run).for_each(|(out, &(_, row))| *out = row);
        next[index] += run.len();
    }
    (rows, starts)
}

fn tally(members: &[Member]) -> Tally {
    let (mut workers, mut mood) = ([0; JOBS], Fix64::ZERO);
    for Member { pop, .. } in members {
        workers[pop.job as usize] += pop.size.ceil().max(0) as u64;
        mood += Fix64::from(pop.mood);
    }
    Tally { workers, mood: (mood / members.len() as i32).narrow() }
}

impl Pop {
    fn absorb(&mut self, other: &Self) {
        self.size += other.size;
        let weight = other.size / self.size;
        self.wealth += (other.wealth - self.wealth) * weight;
        self.mood += (other.mood - self.mood) * weight;
    }

    /// Takes some of its people out, as a pop of their own.
    fn divide(&mut self, size: Fix32) -> Self {
        self.size -= size;
        Self { size, ..*self }
    }
}

impl Realms {
    pub(crate) fn review(&mut self, district: Range<LocationId>, residents: &[Resident], turn: &mut Turn<Event>) {
        let (rows, starts) = group(&district, residents);
        let dice = turn.dice("review");
        let findings = turn.pass(&rows[..], |chunk, _| {
            let (mut findings, mut members) = (Findings::default(), Vec::new());
            // A location belongs to the chunk in which its rows start, even if they run on into the next.
            for (location, span) in district.clone().zip(starts.windows(2)) {
                if span[0] < span[1] && chunk.rows().contains(&span[0]) {
                    let member = |&row: &u32| Member { row, pop: self.pops.at(row as usize), fate: Fate::Unchanged };
                    members.clear();
                    members.extend(rows[span[0]..span[1]].iter().map(member));
                    findings.tallies.push((location, tally(&members)));
                    self.review_members(&mut members, &dice, &mut findings);
                }
            }
            findings
        });

        findings.changed.into_iter().for_each(|(row, pop)| self.pops.put(row as usize, pop));
        self.pops.apply(findings.edits);
        self.counters.add(&findings.counters);
        let (mut tallies, date) = (findings.tallies.into_iter().peekable(), turn.date());
        for location in district {
            let tally = tallies.next_if(|found| found.0 == location).unwrap_or_default().1;
            let (row, locations) = (location as usize, &mut self.locations);
            locations.ruin[row] *= Fix32::ONE - self.numbers.repair;
            locations.offers[row] = locations.at(row).market(tally.workers, date, &self.numbers);
            (locations.people[row], locations.mood[row]) = (tally.workers.iter().sum(), tally.mood);
        }
    }

    fn review_members(&self, members: &mut [Member], dice: &Dice, findings: &mut Findings) {
        self.merge_small(members, findings);
        for member in members {
            let id = self.pops.ids()[member.row as usize];
            if member.fate == Fate::Merged {
                findings.edits.despawn(id);
            } else if self.decide(&mut member.pop, dice.of(id), findings) || member.fate == Fate::Changed {
                findings.changed.push((member.row, member.pop));
            }
        }
    }

    /// Each small pop joins the next of its kin in the location, and a tiny one with no kin joins the next pop.
    fn merge_small(&self, members: &mut [Member], findings: &mut Findings) {
        /// How many pops are asked, so that a review costs the same for each pop however crowded its location is.
        const REACH: usize = 64;
        let (count, merge_size) = (members.len(), self.numbers.merge_size);
        for index in 0..count {
            let small = members[index].pop;
            if small.size >= merge_size {
                continue;
            }
            let others = (index + 1..count).chain(0..index).take(REACH);
            let has_room = |host: &Member| host.fate != Fate::Merged && host.pop.size <= self.numbers.split_size;
            let mut others = others.filter(|&other| has_room(&members[other]));
            let kin =
                |&other: &usize| (members[other].pop.job, members[other].pop.culture) == (small.job, small.culture);
            if let Some(host) =
                others.clone().find(kin).or_else(|| others.next().filter(|_| small.size < merge_size / 2))
            {
                members[host].pop.absorb(&small);
                (members[host].fate, members[index].fate) = (Fate::Changed, Fate::Merged);
                findings.counters.merges += 1;
            }
        }
    }

    /// Lets a pop do at most one thing, and returns whether it did.
    fn decide(&self, pop: &mut Pop, mut rolls: Rolls, findings: &mut Findings) -> bool {
        let (numbers, urge) = (&*self.numbers, rolls.fraction());
        if pop.size > numbers.split_size {
            findings.edits.spawn(pop.divide(pop.size / 2));
            findings.counters.splits += 1;
            return true;
        }
        let tempts = |home, job| self.prospects(home, job) > self.prospects(pop.home, pop.job) * numbers.temptation;
        if urge < numbers.migration {
            let next_door = rolls.pick(&Atlas::DIRECTIONS).and_then(|&way| self.atlas().offset(pop.home, way));
            let Some(home) = next_door.filter(|&home| pop.size >= numbers.merge_size && tempts(home, pop.job)) else {
                return false;
            };
            findings.edits.spawn(Pop { home, ..pop.divide(pop.size * numbers.migrants) });
            findings.counters.migrations += 1;
        } else if urge < numbers.migration + numbers.retraining {
            let Some(&job) = rolls.pick(&Job::ALL).filter(|&&job| tempts(pop.home, job)) else { return false };
            pop.job = job;
        } else if urge < numbers.migration + numbers.retraining + numbers.assimilation {
            let owner = self.locations.owner[pop.home as usize];
            return std::mem::replace(&mut pop.culture, owner) != owner;
        } else {
            return false;
        }
        true
    }

    /// The standard of living that a job gives in a location, after tax.
    fn prospects(&self, location: LocationId, job: Job) -> Fix32 {
        let offer = self.locations.offers[location as usize][job as usize];
        let tax = self.countries.tax[usize::from(self.locations.owner[location as usize])];
        offer.wage * offer.buys * (Fix32::ONE - tax)
    }
}
