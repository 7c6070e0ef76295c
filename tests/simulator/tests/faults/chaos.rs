//! One seed's run: the lobby, the faults, the healing, and the last checks.

use std::{collections::BTreeMap, time::Duration};

use phalanx_core::{Dice, Holder, Rolls, Seat, Simulation, Spot, schema::PartKind};
use phalanx_netcode::{
    Event, Lane, Opening,
    file::Reader,
    limits::MAX_COMMAND_BYTES,
    wire::{Control, Waiting},
};
use phalanx_simulator::{Game, Net, Who, ms, secs};

use crate::{
    audit::{Audit, Tally, was_let_in},
    plan::{self, pick, time},
};

/// How long everybody has to get on once all has healed: some rounds of the longest timeout and drop time.
const HEALING_TIME: Duration = secs(400);

/// How long players let a room wait for a majority before one of them confirms a fork.
const CONFIRM_AFTER: Duration = secs(200);

/// The end of a fault that lasts.
#[derive(Clone, Copy, Debug)]
enum Repair {
    Client(Who),
    Restart(Who),
    Relay(usize),
}

pub struct Chaos {
    net: Net<Audit>,
    rolls: Rolls,
    repairs: Vec<(Duration, Repair)>,
    /// The relay that is gone for good.
    gone: Option<usize>,
    /// The dice for what clients do to their own worlds, and whether in this run any predict or are corrupted.
    extras: Rolls,
    predicts: bool,
    corrupts: bool,
}

impl Chaos {
    /// In a `plain` run no client predicts or is corrupted.
    pub fn new(seed: u64, trace: bool, plain: bool) -> Self {
        let mut rolls = Dice::new(seed, 0, "faults").of(0);
        let (mut net, mut extras) = (plan::network(seed, &mut rolls), Dice::new(seed, 0, "extras").of(0));
        let (predicts, corrupts) = (!plain && extras.chance(1, 2), !plain && extras.chance(1, 3));
        if (predicts || corrupts) && net.game.id.name == "minimal" && extras.chance(1, 2) {
            net.game = Game::hive();
        }
        net.trace = trace;
        net.note(format_args!(
            "seed {seed}: {}, {} seats, {:?}",
            net.game.id.name,
            net.setup.seats.len(),
            net.settings
        ));
        Self { net, rolls, repairs: Vec::new(), gone: None, extras, predicts, corrupts }
    }

    /// The same run with a referee on every relay, which is slow at times.
    pub fn refereed(mut self) -> Self {
        let cost = time(&mut self.extras, &[1, 1, 20]);
        self.net.relays.iter_mut().for_each(|relay| (relay.refereed, relay.referee_cost) = (true, cost));
        self
    }

    pub fn run(mut self) -> Tally {
        self.lobby();
        for _ in 0..self.rolls.between(4, 16) {
            let calm = time(&mut self.rolls, &[30, 300, 3000, 6000]);
            self.pass(calm);
            if self.corrupts && self.extras.chance(1, 3) {
                self.corrupt();
            }
            self.fault();
        }
        let aftermath = time(&mut self.rolls, &[100, 3000, 15_000]);
        self.pass(aftermath);
        self.heal();
        self.check();
        self.net.watch.tally
    }

    /// Starts a client: a newcomer, or another process with the token of an earlier one.
    fn start(&mut self, observe: bool, like: Option<Who>) -> Who {
        let (net, rolls) = (&mut self.net, &mut self.rolls);
        let listed = (0..net.settings.relays.len()).find(|&relay| Some(relay) != self.gone);
        let relay = listed.filter(|_| Some(net.watch.home) == self.gone).unwrap_or(net.watch.home);
        let (address, begun) = (net.relays[relay].address.clone(), net.watch.header.is_some());
        let earlier = like.map(|who| net[who].config.clone());
        let predict = if self.predicts { pick(&mut self.extras, &[0, 2, 8, 30]) } else { 0 };
        let module = self.extras.chance(1, 2);
        let who = net.join_with(|config| {
            (config.predict, config.platform.module) = (predict, module);
            (config.relay, config.input_delay, config.reconnect_for) = (address, plan::delay(rolls), secs(3600));
            (config.wish.observe, config.record) = (observe, rolls.chance(1, 4));
            if let Some(earlier) = earlier {
                (config.token, config.wish) = (earlier.token, earlier.wish);
            }
            if begun {
                config.opening = Opening::None;
            }
        });
        (net[who].line, net[who].clock) = (plan::line(rolls), plan::clock(rolls));
        net[who].client.simulation().has_checkpoints = rolls.chance(3, 4);
        net.note(format_args!("#{} starts at relay {relay}, like {like:?}, observing: {observe}", who.0));
        who
    }

    fn lobby(&mut self) {
        for _ in 0..self.net.setup.seats.len() {
            let who = self.start(false, None);
            self.net.run_until(|net| !net[who].events.is_empty());
            match self.rolls.below(12) {
                0 => self.net.cut(who),
                1 => self.net.cut_unnoticed(who),
                2 => self.net.half_open(who),
                3 if self.net.watch.header.is_none() => {
                    self.net.crash_relay(0);
                    self.net.restart_relay(0);
                }
                _ => {}
            }
        }
        self.net.run_until(|net| net.living().all(|who| net[who].client.turn().is_some()));
    }

    /// Lets time pass, with players giving commands and faults ending.
    fn pass(&mut self, duration: Duration) {
        let end = self.net.now() + duration;
        while self.net.now() < end {
            self.net.run_for(time(&mut self.rolls, &[50, 500]).min(end - self.net.now()));
            let now = self.net.now();
            for (_, repair) in self.repairs.extract_if(.., |repair| repair.0 <= now).collect::<Vec<_>>() {
                self.repair(repair);
            }
            for who in self.net.living().collect::<Vec<_>>() {
                if !self.net.watch.quiet && self.rolls.chance(1, 3) {
                    self.net.watch.give_marked(who, &mut self.net.peers[who.0], 0);
                }
                // A seat's snapshots are bad until somebody has suffered from it.
                if self.net.watch.tally.contains_key("bad snapshots") {
                    self.net[who].client.simulation().spoils_snapshots = false;
                }
            }
        }
    }

    fn repair(&mut self, repair: Repair) {
        self.net.note(format_args!("repair: {repair:?}"));
        match repair {
            Repair::Client(who) => {
                self.net.plug(who);
                (self.net[who].step_cost, self.net[who].line.reads) = (Duration::ZERO, [true; 2]);
            }
            Repair::Restart(who) => _ = self.start(false, Some(who)),
            Repair::Relay(relay) if self.gone == Some(relay) => {}
            Repair::Relay(relay) => {
                self.net.relays[relay].tears_write = None;
                self.net.restart_relay(relay);
            }
        }
    }

    /// Flips a bit in one or two clients' worlds, and lets the next fault come in the middle of what follows.
    fn corrupt(&mut self) {
        let (net, rolls) = (&mut self.net, &mut self.extras);
        let living = Vec::from_iter(net.living().filter(|&who| net[who].client.turn().is_some()));
        for _ in 0..pick(rolls, &[1, 1, 1, 2]) {
            // More within a minute would rightly get a client removed.
            let Some(&who) = rolls.pick(&living).filter(|_| net.watch.tally.get("corruptions") < Some(&3)) else {
                return;
            };
            let game = net[who].client.simulation().describe().expect("the game describes itself");
            // These fields are numbers that no game indexes by, so a wrong one gives a wrong world and no panic.
            let fields = ["score", "stings", "mark", "hp", "mood", "wealth"];
            let tables = (0..).zip(&game.parts).filter(|(_, info)| matches!(info.kind, PartKind::Table(_)));
            let spots = tables.flat_map(|(part, info)| {
                let columns = (0..).zip(&info.columns).filter(|(_, column)| fields.contains(&&*column.name));
                columns.map(move |(column, _)| Spot { part, column, row: 0 })
            });
            let spot = pick(rolls, &Vec::from_iter(spots));
            net.note(format_args!("fault: #{} is corrupted at {spot:?}", who.0));
            net[who].client.corrupt(spot).expect("the field can be corrupted");
            net.watch.count("corruptions");
        }
        let wait = time(rolls, &[100, 600, 3000]);
        self.pass(wait);
    }

    /// Whether the living clients of a room have one print for the last compared turn that they have all played since healing.
    fn have_converged(&self, healed: &BTreeMap<Who, usize>) -> bool {
        let prints = |who: Who| {
            let events = self.net[who].events[healed.get(&who).copied().unwrap_or(0)..].iter().rev();
            let since = events.take_while(|event| !matches!(event, Event::Started | Event::Repair(_)));
            let prints = since.filter_map(|event| match event {
                Event::Turn { stepped, print, .. } => Some((stepped.turn, (*print)?)),
                _ => None,
            });
            BTreeMap::from_iter(prints)
        };
        // A network that split may have left a match on each of two relays.
        let mut epochs = BTreeMap::<_, Vec<_>>::new();
        for who in self.net.living() {
            epochs.entry(self.net[who].client.ledger().map(|ledger| ledger.epoch.id)).or_default().push(prints(who));
        }
        epochs.values().all(|all| {
            let last = all.iter().map(|prints| prints.keys().last().copied()).min().flatten();
            last.is_some_and(|last| all.iter().all(|it| it.contains_key(&last) && it.get(&last) == all[0].get(&last)))
        })
    }

    fn fault(&mut self) {
        let living: Vec<_> = self.net.living().collect();
        let Some(&who) = self.rolls.pick(&living) else {
            self.start(false, None);
            return;
        };
        let (net, rolls) = (&mut self.net, &mut self.rolls);
        let (lasts, relay) = (time(rolls, &[200, 2000, 8000, 25_000]), net.watch.home);
        let hosts = |who: &Who| net[*who].client.ledger().is_some_and(|ledger| ledger.host == net[*who].client.seat());
        let host = living.iter().copied().find(hosts).unwrap_or(who);
        let mut repair = None;
        #[rustfmt::skip]
        let kind = pick(rolls, &[
            "cuts", "cuts", "bulk cuts", "unnoticed cuts", "half-open links", "outages", "stalls", "sleeps", "slow clients",
            "deaf clients", "new lines", "client crashes", "duplicates", "joins", "observers", "leaves", "host leaves",
            "kicks", "pauses", "pauses", "speeds", "floods", "spoilers", "relay crashes", "torn writes", "power cuts",
            "power cuts", "lost relays",
        ]);
        net.note(format_args!("fault: {kind}, #{} or relay {relay}, for {lasts:?}", who.0));
        net.watch.count(kind);
        match kind {
            "cuts" => net.cut(who),
            "bulk cuts" => living.iter().for_each(|&who| net.cut_lane(who, Lane::Bulk)),
            "unnoticed cuts" => net.cut_unnoticed(who),
            "half-open links" => net.half_open(who),
            "outages" => repair = Some((net.unplug(who), Repair::Client(who)).1),
            "stalls" => net.stall(who, lasts),
            "sleeps" => net[who].busy_until = net.now() + lasts,
            "slow clients" => (net[who].step_cost, repair) = (time(rolls, &[60, 300]), Some(Repair::Client(who))),
            "deaf clients" => {
                (net[who].line.reads[rolls.below(2) as usize], repair) = (false, Some(Repair::Client(who)))
            }
            "new lines" => net[who].line = plan::line(rolls),
            "client crashes" => {
                if rolls.chance(1, 3) {
                    net.half_open(who);
                }
                net.crash(who);
                repair = rolls.chance(3, 4).then_some(Repair::Restart(who));
            }
            "duplicates" => _ = self.start(false, Some(who)),
            "joins" => _ = self.start(false, None),
            "observers" => _ = self.start(true, None),
            "leaves" | "host leaves" => {
                let who = if kind == "leaves" { who } else { host };
                net[who].client.leave();
                repair = rolls.chance(1, 3).then_some(Repair::Restart(who));
            }
            "kicks" => _ = net[host].client.control(Control::Kick(Seat(rolls.below(4) as u16))),
            "pauses" => {
                let paused = net[who].client.ledger().is_some_and(|ledger| ledger.pause.is_some());
                _ = net[pick(rolls, &[who, host])].client.control(Control::Pause(!paused));
            }
            "speeds" => {
                let micros = plan::turn_micros(rolls, net.settings.patience);
                _ = net[host].client.control(pick(rolls, &[Control::Speed(micros), Control::Cap(micros)]));
            }
            "floods" => {
                let padding = rolls.below(MAX_COMMAND_BYTES as u32 - 100) as usize;
                (0..3).for_each(|_| net.watch.give_marked(who, &mut net.peers[who.0], padding));
            }
            "spoilers" if net.watch.is_settled(who, &net[who]) => {
                let world = net[who].client.simulation();
                world.spoils_snapshots = world.has_checkpoints;
            }
            "relay crashes" => repair = Some((net.crash_relay(relay), Repair::Relay(relay)).1),
            "torn writes" => {
                (net.relays[relay].tears_write, repair) = (Some(rolls.below(60) as usize), Some(Repair::Relay(relay)));
            }
            "power cuts" if net.relays[relay].is_running() => {
                // The start of a journal, up to its first world, was synced long ago.
                let journal = &net.relays[relay].journal().bytes;
                let mut file = Reader::open(journal).expect("the journal has its header");
                file.next();
                let lost = file.unread().min(pick(rolls, &[10, 300, 3000, 100_000]));
                net.watch.read_journals(&net.relays);
                net.cut_power(relay, lost);
                (net.watch.torn, repair) = (true, Some(Repair::Relay(relay)));
            }
            "lost relays" if self.gone.is_none() && !net.settings.relays.is_empty() => {
                net.crash_relay(relay);
                self.gone = Some(relay);
            }
            _ => {}
        }
        self.repairs.extend(repair.map(|repair| (self.net.now() + lasts, repair)));
    }

    /// Ends every fault, and demands that every client plays on and has all its commands run.
    fn heal(&mut self) {
        self.net.note(format_args!("healing"));
        self.repairs.sort_by_key(|repair| !matches!(repair.1, Repair::Relay(_)));
        std::mem::take(&mut self.repairs).into_iter().for_each(|(_, repair)| self.repair(repair));
        self.net.peers.iter_mut().for_each(|peer| peer.client.simulation().spoils_snapshots = false);
        let began = self.net.now();
        let healed = BTreeMap::from_iter(self.net.living().map(|who| (who, self.net[who].events.len())));
        let mut goals = Vec::new();
        let mut confirm_at = began + CONFIRM_AFTER;
        loop {
            self.act_as_players(&mut confirm_at);
            self.pass(ms(500));
            let net = &self.net;
            goals.resize(net.peers.len(), None);
            let mut all = net.living().next().is_some();
            for who in net.living() {
                let Some(ledger) = net[who].client.ledger() else {
                    (goals[who.0], all) = (None, false);
                    continue;
                };
                let goal = goals[who.0].filter(|goal: &(_, u64)| goal.0 == ledger.epoch);
                let goal = goals[who.0].insert(goal.unwrap_or((ledger.epoch, ledger.turn + 10)));
                let plays = |seat: Seat| ledger.seats[seat.index()].holder == Holder::Player;
                let far = net.now() > began + secs(1) && ledger.turn >= goal.1;
                all &= far && net[who].client.seat().is_none_or(plays) && net.watch.is_settled(who, &net[who]);
            }
            if all && (!self.corrupts || self.have_converged(&healed)) {
                break;
            }
            assert!(
                net.now() < began + HEALING_TIME,
                "progress: not everybody plays on in one world\n{}",
                net.summary()
            );
        }
        self.net.watch.quiet = true;
        let began = self.net.now();
        loop {
            self.net.watch.read_journals(&self.net.relays);
            if self.net.living().all(|who| self.net.watch.has_run_all(who, &self.net[who])) {
                break;
            }
            self.net
                .peers
                .iter()
                .enumerate()
                .for_each(|(who, _)| self.net.watch.check_commands(Who(who), &self.net.peers));
            assert!(self.net.now() < began + HEALING_TIME, "no command is lost: one never ran\n{}", self.net.summary());
            self.pass(ms(500));
        }
    }

    /// Does what people would to get their match going again.
    fn act_as_players(&mut self, confirm_at: &mut Duration) {
        for who in self.net.living().collect::<Vec<_>>() {
            // It never learnt where else the match could be.
            let lost = self.gone.is_some_and(|gone| self.net.relays[gone].address == self.net[who].config.relay);
            if lost && !was_let_in(&self.net[who]) {
                self.net.crash(who);
            }
        }
        let living: Vec<_> = self.net.living().collect();
        let players = || living.iter().copied().filter(|&who| !self.net[who].config.wish.observe);
        let copy = players().any(|who| self.net[who].client.ledger().is_some());
        let waits = |who: Who| Some((who, self.net.watch.clients.get(&who)?.waiting.clone()?));
        let waiting = self.rolls.pick(&Vec::from_iter(players().filter_map(waits))).cloned();
        let nobody = players().next().is_none();
        if let Some(relay) = self.gone.take_if(|&mut gone| !copy && gone == self.net.watch.home) {
            // Every copy of the match is on that relay's disk, so no protocol could do without it.
            self.repair(Repair::Relay(relay));
        }
        if nobody {
            let peers = &self.net.peers;
            let tokens = peers.iter().enumerate().filter(|(_, peer)| !peer.config.wish.observe);
            let tokens = BTreeMap::from_iter(tokens.map(|(who, peer)| (peer.config.token.0, Who(who))));
            let earlier = self.rolls.pick(&Vec::from_iter(tokens.into_values())).copied();
            self.start(false, earlier);
        }
        match waiting.filter(|_| self.net.now() >= *confirm_at) {
            Some((who, Waiting { needs_confirmation: true, .. })) => {
                (*confirm_at, self.net.watch.forced) = (self.net.now() + secs(20), true);
                self.net.watch.count("confirmed forks");
                _ = self.net[who].client.control(Control::Begin);
            }
            // The relay lost the entry that seated this client, and takes history only from those whom it knows.
            Some((_, Waiting { unattended: true, missing, .. })) if self.net.watch.torn && !missing.is_empty() => {
                *confirm_at = self.net.now() + secs(20);
                self.net.watch.count("lost claims");
                self.start(false, self.net.peers.iter().position(|peer| peer.config.name == missing[0].1).map(Who));
            }
            _ => {}
        }
        for who in living {
            if self.net[who].client.ledger().is_some_and(|ledger| ledger.pause.is_some()) {
                _ = self.net[who].client.control(Control::Pause(false));
            }
        }
    }

    fn check(&mut self) {
        let net = &mut self.net;
        let spoilt = net.watch.tally.contains_key("spoilers");
        net.watch.check_waits();
        for who in (0..net.peers.len()).map(Who) {
            net.watch.check_error(who, &net[who]);
            if net[who].client.stats().rollbacks > 0 {
                net.watch.count("predicting clients");
            }
            net.watch.check_commands(who, &net.peers);
            if net[who].config.record && net[who].saw(|event| *event == Event::Started) {
                net.watch.check_file("a recording", &net.game, &net.peers[who.0].recording, spoilt);
            }
            if let Ok(save) = net[who].client.save() {
                net.watch.check_file("a save", &net.game, &save, false);
            }
        }
        for journal in net.relays.iter().flat_map(|relay| &relay.store.journals) {
            // A crash may have torn the very first write.
            if Reader::open(&journal.bytes).is_ok() || !net.watch.tally.contains_key("torn writes") {
                net.watch.check_file("a journal", &net.game, &journal.bytes, spoilt);
            }
        }
    }
}
