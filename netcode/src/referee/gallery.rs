//! The referee's thin clients: who watches through which seat's lens, and what each is sent.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use phalanx_core::{Fault, Portable, Print, Refusal, Seat, Simulation, Stepped, limits::MAX_GENERATION};

use super::{Errand, Reply, Service};
use crate::{
    Client, Entry, Header, Ledger, Link,
    limits::{KEPT_LENS_TURNS, KEPT_REFUSALS},
    thin::{Lens, Scene, Translator},
    wire::{Down, Frame, View},
};

#[derive(Default)]
pub(super) struct Gallery {
    /// None until a thin client has come.
    stage: Option<Stage>,
    /// Observers share the one without a seat.
    benches: BTreeMap<Option<Seat>, Bench>,
    /// Whether commands have been run since the last turn.
    open: bool,
}

struct Stage {
    translator: Translator,
    scene: Scene,
    /// Whether the world has changed since the scene was refreshed.
    stale: bool,
}

struct Bench {
    lens: Lens,
    links: BTreeSet<Link>,
    /// The last turn on which it had a link.
    watched: u64,
    refusals: VecDeque<(u64, Refusal)>,
}

/// The world after the last entry, and the match that it is of.
struct Moment<'a> {
    world: &'a mut dyn Simulation,
    header: &'a Header,
    ledger: &'a Ledger,
    open: bool,
}

/// Sets apart what ends only a thin client's part from what ends the game.
fn tolerate<T>(result: Result<T, Fault>) -> Result<Result<T, String>, Fault> {
    match result {
        Err(fault @ (Fault::BadCall(_) | Fault::Unsupported)) => Ok(Err(fault.to_string())),
        result => result.map(Ok),
    }
}

impl Stage {
    fn look(
        &mut self,
        moment: &mut Moment<'_>,
        (seat, lens): (Option<Seat>, &mut Lens),
        events: &[Vec<u8>],
    ) -> Result<(Vec<u8>, Vec<Vec<u8>>), Fault> {
        if self.stale {
            self.scene.refresh(moment.world, moment.ledger.turn, moment.open)?;
            self.stale = false;
        }
        // Where anybody may join with the whole world, an observer might as well see it.
        let sees_all = seat.is_none() && !moment.header.settings.thin_only;
        let hidden = if sees_all { Vec::new() } else { moment.world.sight(seat)? };
        lens.look(&self.scene, &self.translator, hidden, events)
    }
}

impl Bench {
    fn dismiss(&mut self, why: &str, replies: &mut VecDeque<Reply>) {
        self.lens.close();
        replies.extend(
            std::mem::take(&mut self.links).into_iter().map(|link| Reply::Thin(link, Service::Unfit(why.into()))),
        );
    }
}

impl Gallery {
    /// Tells each thin client of the entry that was just played.
    pub fn follow<S: Simulation>(
        &mut self,
        client: &mut Client<S>,
        entry: &Entry,
        stepped: Option<&Stepped>,
        replies: &mut VecDeque<Reply>,
    ) -> Result<(), Fault> {
        let (refused, early) = (client.take_overheard(), matches!(entry, Entry::Early(_)));
        self.open = stepped.is_none() && (self.open || !entry.commands().is_empty());
        let Some((stage, (world, header, ledger))) = self.stage.as_mut().zip(client.parts()) else { return Ok(()) };
        let (mut moment, changed) = (Moment { world, header, ledger, open: self.open }, stepped.is_some() || early);
        let syncs = stepped.is_some() && ledger.turn.is_multiple_of(header.settings.sync_every.into());
        stage.stale |= changed;
        for (&seat, bench) in self.benches.iter_mut().filter(|(_, bench)| bench.lens.is_open()) {
            bench.watched = if bench.links.is_empty() { bench.watched } else { ledger.turn };
            if ledger.turn - bench.watched > KEPT_LENS_TURNS {
                bench.lens.close();
                continue;
            }
            let events = stepped.map_or(&[][..], |stepped| &stepped.events);
            let seen =
                if changed { stage.look(&mut moment, (seat, &mut bench.lens), events) } else { Ok(Default::default()) };
            let seen =
                seen.and_then(|(changes, events)| Ok((if syncs { bench.lens.whole()? } else { changes }, events)));
            let (changes, events) = match tolerate(seen)? {
                Ok(seen) => seen,
                Err(why) => {
                    bench.dismiss(&why, replies);
                    continue;
                }
            };
            let own = refused.iter().filter(|refused| Some(refused.0) == seat);
            let refusals = Vec::from_iter(own.map(|(_, sequence, refusal)| (*sequence, refusal.clone())));
            bench.refusals.extend(refusals.iter().cloned());
            bench.refusals.drain(..bench.refusals.len().saturating_sub(KEPT_REFUSALS));
            let entry = entry.as_known_to(seat);
            // That another seat gave a command in a pause is no business of this one's, unless it shows.
            if !(bench.links.is_empty() || (early && entry.commands().is_empty() && changes.is_empty())) {
                let (outcome, caps_speed) = stepped.map(|it| (it.outcome.clone(), it.caps_speed)).unwrap_or_default();
                let frame = Down::Frame(Box::new(Frame { entry, refusals, events, outcome, caps_speed, changes }));
                replies.push_back(Reply::Frame(bench.links.iter().copied().collect(), frame.to_bytes().into()));
            }
        }
        Ok(())
    }

    pub fn run<S: Simulation>(
        &mut self,
        client: &mut Client<S>,
        link: Link,
        errand: Errand,
        replies: &mut VecDeque<Reply>,
    ) -> Result<(), Fault> {
        let Some((world, header, ledger)) = client.parts() else { return Ok(()) };
        let mut moment = Moment { world, header, ledger, open: self.open };
        let service = match errand {
            Errand::Watch(seat) => {
                tolerate(self.watch(&mut moment, link, seat))?.map_or_else(Service::Unfit, Service::View)
            }
            Errand::Forget => {
                self.benches.values_mut().for_each(|bench| _ = bench.links.remove(&link));
                return Ok(());
            }
            Errand::Translate(seat, sequence, command) => {
                let translated = self.stage.as_ref().zip(self.benches.get(&Some(seat))).and_then(|(stage, bench)| {
                    bench.lens.inward(&stage.translator, &stage.translator.game().command, &command).ok()
                });
                Service::Translated(sequence, translated.unwrap_or_default())
            }
            Errand::Question(number, name, question) => {
                Service::Answer(number, tolerate(self.answer(&mut moment, link, &name, &question))?)
            }
        };
        replies.push_back(Reply::Thin(link, service));
        Ok(())
    }

    fn watch(&mut self, moment: &mut Moment<'_>, link: Link, seat: Option<Seat>) -> Result<Box<View>, Fault> {
        let stage = match &mut self.stage {
            Some(stage) => stage,
            none => {
                let game = moment.world.describe()?;
                none.insert(Stage { scene: Scene::new(&game), translator: Translator::new(game)?, stale: true })
            }
        };
        let bench = match self.benches.entry(seat) {
            std::collections::btree_map::Entry::Occupied(bench) => bench.into_mut(),
            std::collections::btree_map::Entry::Vacant(place) => {
                // Each epoch has one referee. A command that is held from an earlier one must reach nothing in this.
                let epoch = moment.ledger.epoch;
                let generation =
                    if epoch.number == 0 { 0 } else { Print::of(&epoch.to_bytes()).0 as u32 % MAX_GENERATION + 1 };
                let lens = Lens::new(&stage.translator, generation, moment.header.setup.seed)?;
                place.insert(Bench { lens, links: BTreeSet::new(), watched: 0, refusals: VecDeque::new() })
            }
        };
        if !bench.lens.is_open() {
            stage.look(moment, (seat, &mut bench.lens), &[]).inspect_err(|_| bench.lens.close())?;
        }
        let (ledger, changes) = (moment.ledger.as_known_to(seat), bench.lens.whole()?);
        bench.links.insert(link);
        bench.watched = ledger.turn;
        Ok(Box::new(View { ledger, changes, refusals: bench.refusals.iter().cloned().collect() }))
    }

    fn answer(&self, moment: &mut Moment<'_>, link: Link, name: &str, question: &[u8]) -> Result<Vec<u8>, Fault> {
        let found = self.stage.as_ref().zip(self.benches.iter().find(|(_, bench)| bench.links.contains(&link)));
        let (Stage { translator, .. }, (seat, Bench { lens, .. })) = found.ok_or(Fault::NotStarted).map_err(refuse)?;
        let query = translator.game().queries.iter().find(|query| query.name == name);
        let query = query.ok_or_else(|| refuse(format_args!("the game has no query {name:?}")))?;
        // A query is always some seat's, and would tell an observer what that seat knows.
        if lens.hides_query(name) || (seat.is_none() && moment.header.settings.thin_only) {
            return Err(refuse(format_args!("the query {name:?} is hidden from this client")));
        }
        let answer =
            moment.world.query(name, seat.unwrap_or_default(), &lens.inward(translator, &query.question, question)?)?;
        lens.outward(translator, &query.answer, &answer)
    }
}

fn refuse(why: impl ToString) -> Fault {
    Fault::BadCall(why.to_string())
}
