//! The checks. Each failure's message begins with the name of the one that fired.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use phalanx_core::{Holder, Portable, Print, Seat, Simulation};
use phalanx_netcode::{
    Action, ClientError, CueState, Delay, Entry, Event, Header, Ledger, Patience, Remedy, Ruling,
    file::{Ending, Reader, Record, Timeline},
    limits::{MAX_DELAY, MIN_RECOVERY_WAIT},
    wire::{self, Down, Waiting},
};
use phalanx_simulator::{Game, Peer, Relay, Watch, Who};

use crate::history::{EpochId, History, Point, epoch_id, point};

/// How often each kind of thing happened.
pub type Tally = BTreeMap<&'static str, u64>;

#[derive(Default)]
pub struct Audit {
    pub tally: Tally,
    pub header: Option<Header>,
    /// The relay on which the newest epoch began.
    pub home: usize,
    /// Whether a relay ever resumed without entries that were sent: it lost its tail, or never had them.
    pub torn: bool,
    /// Whether a player told a room to go on without the others.
    pub forced: bool,
    /// Whether clients give no more commands.
    pub quiet: bool,
    pub clients: BTreeMap<Who, Account>,
    history: History,
    /// The hash of each entry that was journalled.
    written: BTreeSet<Print>,
    /// The epochs after the first, as they began, each with the time for which its room had waited.
    epochs: Vec<(EpochId, Duration)>,
    opened: BTreeMap<usize, Duration>,
    /// Each seat's changes of owner, as journalled: the new session, or none for a kick.
    owners: Vec<(Seat, Option<u64>)>,
    /// Seats that diverged, each with the epoch that cut its history off.
    left_out: Vec<(Seat, EpochId)>,
    /// Seats that a room has found odd, and so has stopped waiting for before they could know.
    odd: BTreeSet<Seat>,
}

/// What is known of one client.
#[derive(Default)]
pub struct Account {
    name: String,
    at: Option<Point>,
    turn: u64,
    given: Vec<Vec<u8>>,
    /// How many commands it had given when it last diverged.
    diverged: Option<usize>,
    /// What it was last told, while it waits in a room that is resuming.
    pub waiting: Option<Waiting>,
    /// Its seat and input delay, while the room has said that turns wait for it.
    awaited: Option<(Seat, u16)>,
    /// The game's events that it was told of as predicted, and the last id that it was told.
    predicted: BTreeSet<u64>,
    last_cue: u64,
}

impl Audit {
    pub fn count(&mut self, what: &'static str) {
        *self.tally.entry(what).or_default() += 1;
    }

    /// From the first corruption on, clients may rightly have different prints for a turn.
    fn is_corrupt(&self) -> bool {
        self.tally.contains_key("corruptions")
    }

    /// Whether a client observes, or was last told that turns wait for it.
    pub fn is_settled(&self, who: Who, peer: &Peer) -> bool {
        peer.config.wish.observe || self.clients.get(&who).is_some_and(|account| account.awaited.is_some())
    }

    /// Gives a command that no other equals. The game refuses it, but the stream must carry it all the same.
    pub fn give_marked(&mut self, who: Who, peer: &mut Peer, padding: usize) {
        let number = self.clients.entry(who).or_default().given.len() as u64;
        self.give(who, peer, [vec![0xff; 11 + padding], (who.0 as u64, number).to_bytes()].concat());
    }

    fn give(&mut self, who: Who, peer: &mut Peer, command: Vec<u8>) {
        if peer.client.send(command.clone()).is_ok() {
            self.clients.entry(who).or_default().given.push(command);
        }
    }

    fn played(&mut self, who: Who, peer: &Peer, entry: Entry, print: Option<Print>) {
        let print = print.filter(|_| !self.is_corrupt());
        let (account, ledger) = (self.clients.entry(who).or_default(), peer.ledger());
        let from = account.at.replace(point(ledger)).expect("a client starts before it plays");
        account.turn = ledger.turn;
        self.history.played(from, entry, ledger, print);
    }

    fn check_lockstep(&mut self, ledger: &Ledger) {
        for other in self.clients.values().filter(|other| other.at.is_some_and(|at| at.0 == point(ledger).0)) {
            let Some((seat, delay)) = other.awaited else { continue };
            let record = &ledger.seats[seat.index()];
            if record.holder == Holder::Player && !record.away && record.name == other.name && !self.odd.contains(&seat)
            {
                let ahead = ledger.turn.saturating_sub(other.turn);
                assert!(
                    ahead <= u64::from(delay),
                    "lockstep: a client is {ahead} turns ahead of seat {seat} (delay {delay})"
                );
                *self.tally.entry("lockstep checks").or_default() += 1;
            }
        }
    }

    /// A history is dropped only if a relay lacked it, and its holder was not there to give it back.
    fn diverged(&mut self, who: Who, peer: &Peer) {
        assert!(self.torn, "no needless divergence: #{} diverged, though no relay lost anything", who.0);
        let account = self.clients.entry(who).or_default();
        account.diverged = Some(account.given.len());
        let before = self.epochs.iter().rev().nth(1).map_or_else(EpochId::default, |epoch| epoch.0);
        // One that had already missed an epoch was too late then.
        if let (Some(at), Some(seat), Some(newest)) = (account.at.take(), peer.client.seat(), self.epochs.last())
            && at.0 == before
            && newest.0.0 == before.0 + 1
        {
            assert!(
                account.waiting.is_none(),
                "no needless divergence: #{} waited in the room, which left its tail",
                who.0
            );
            self.left_out.push((seat, newest.0));
        }
        self.count("divergences");
    }

    fn journalled(&mut self, now: Duration, relay: usize, entry: Entry) {
        self.written.insert(Print::of(&entry.to_bytes()));
        match entry {
            Entry::Epoch(epoch) if self.epochs.iter().all(|known| known.0 != epoch_id(epoch)) => {
                self.epochs.push((epoch_id(epoch), now - self.opened[&relay]));
                self.count("epochs");
                if std::mem::replace(&mut self.home, relay) != relay {
                    self.torn = true;
                    self.count("moves");
                }
            }
            Entry::Claim(claim) => self.owners.push((claim.seat, Some(claim.session))),
            Entry::Kick(seat) => self.owners.push((seat, None)),
            Entry::Early(_) => self.count("early commands"),
            Entry::Host(_) => self.count("handoffs"),
            Entry::Turn(_) => self.count("turns"),
            _ => {}
        }
    }

    /// Learns what the relays have stored. Call it before commands are checked, and before a journal loses anything.
    pub fn read_journals(&mut self, relays: &[Relay]) {
        relays.iter().flat_map(|relay| &relay.store.journals).for_each(|journal| self.history.read(&journal.bytes));
    }

    /// Whether all that a client gave is in the stream that it has played.
    pub fn has_run_all(&self, who: Who, peer: &Peer) -> bool {
        let Some((account, at)) = self.clients.get(&who).and_then(|account| Some((account, account.at?))) else {
            return false;
        };
        let commands = self.history.commands(self.header.as_ref().expect("the match has begun"), at);
        let ran = commands.get(&peer.config.session).map_or(&[][..], Vec::as_slice);
        let owed: Vec<_> = account.given[account.diverged.unwrap_or(0)..].iter().map(Vec::as_slice).collect();
        ran.len() >= owed.len() && ran.iter().rev().zip(owed.iter().rev()).all(|(ran, given)| is_same(given, ran))
    }

    /// In the history that `reader` has played, each client's commands are those that it gave, once and in order.
    pub fn check_commands(&mut self, reader: Who, peers: &[Peer]) {
        let Some(at) = self.clients.get(&reader).and_then(|account| account.at) else { return };
        if self.history.has_unplayed(at) {
            self.count("entries that no client played");
        }
        let commands = self.history.commands(self.header.as_ref().expect("the match has begun"), at);
        for (session, ran) in commands {
            let who = Who(peers.iter().position(|peer| peer.config.session == session).expect("a client claimed it"));
            let account = &self.clients[&who];
            let mut given = account.given.iter();
            // Only a client that diverged may have lost some on the way.
            let sound = ran.iter().all(|ran| match account.diverged {
                Some(_) => given.any(|given| is_same(given, ran)),
                None => given.next().is_some_and(|given| is_same(given, ran)),
            });
            assert!(sound, "exactly once: the commands of #{} ran twice, out of order or with a gap", who.0);
        }
    }

    /// A room that went on sooner than the least wait must have had every player's history.
    pub fn check_waits(&self) {
        for (seat, epoch) in self.left_out.iter().filter(|_| !self.forced) {
            let hasty = self.epochs.iter().any(|known| known.0 == *epoch && known.1 < MIN_RECOVERY_WAIT);
            let played = self.history.starts.get(epoch).is_some_and(|start| start.1.contains(seat));
            let shared = self.owners.iter().any(|owner| owner.0 == *seat);
            assert!(!hasty || !played || shared, "no needless divergence: the room did not wait for seat {seat}");
        }
    }

    pub fn check_error(&self, who: Who, peer: &Peer) {
        let newcomer = !peer.saw(|event| *event == Event::Started);
        let replaced =
            |&(seat, owner): &(Seat, _)| Some(seat) == peer.client.seat() && owner != Some(peer.config.session);
        let listed = self.header.as_ref().is_some_and(|header| !header.settings.relays.is_empty());
        let expected = match &peer.error {
            None => true,
            Some(ClientError::Unreachable(..)) => peer.received.0 == 0,
            Some(ClientError::Denied(why)) if why.reason.contains("no longer this client's") => {
                self.owners.iter().any(replaced)
            }
            Some(ClientError::Denied(why)) if why.reason.contains("removed you") => self.tally.contains_key("kicks"),
            Some(ClientError::Denied(why)) if why.reason.contains("every seat is taken") => newcomer || self.torn,
            Some(ClientError::Denied(why)) if why.reason.contains("there is no room") => listed && !was_let_in(peer),
            Some(_) => false,
        };
        assert!(expected, "no unexpected error: #{} failed with {:?}", who.0, peer.error);
    }

    /// Plays a match file from its start, and again from its last snapshot, to the prints that the clients had.
    /// A corruption that nobody witnessed stays in a file, so after any, one need only be whole and give its reports.
    pub fn check_file(&self, what: &str, game: &Game, bytes: &[u8], spoilt: bool) {
        if self.is_corrupt() {
            let file = Timeline::read(bytes).unwrap_or_else(|error| panic!("replay: {what}: {error}"));
            for report in
                file.notes().iter().filter_map(|note| if let Record::Report(it) = &note.1 { Some(it) } else { None })
            {
                let cut = file.report_file(&(&**report).into()).ok().flatten().map(Timeline::read);
                assert!(matches!(cut, Some(Ok(_))), "replay: {what} does not give its report");
            }
            return;
        }
        let mut file = Reader::open(bytes).unwrap_or_else(|error| panic!("replay: {what}: {error}"));
        let (whole, mut world, mut prints) = (file.clone(), game.world(), BTreeMap::new());
        world.start(&file.header().setup).expect("the match began");
        while let Some(record) = file.next() {
            let turn = match record.unwrap_or_else(|error| panic!("replay: {what}: {error}")) {
                Record::Entry(entry) => entry.play(&mut world, |_, _| ()).unwrap().map(|stepped| stepped.turn),
                Record::Rebase(snapshot) => {
                    let loaded = world.load(&snapshot.unpack().unwrap());
                    Some(loaded.unwrap_or_else(|error| panic!("replay: {what}: {error}")))
                }
                Record::Print(turn, print) => {
                    assert!(prints.get(&turn).is_none_or(|own| *own == print), "replay: {what} differs on turn {turn}");
                    continue;
                }
                Record::Desync(desync) => panic!("prints agree: {what} holds a {desync}"),
                _ => continue,
            };
            let print = turn.map(|turn| world.print(turn).unwrap());
            prints.extend(turn.zip(print));
            self.history.check(what, file.ledger(), print);
        }
        // A seek passes over bad snapshots, so it must reach the end whoever spoilt them.
        let timeline = Timeline::read(bytes).unwrap();
        let (mut head, last) = (timeline.playhead(&game.id).unwrap(), timeline.last());
        head.seek(&timeline, &mut world, last).unwrap_or_else(|error| panic!("replay: {what}: {error}"));
        assert!(prints.get(&last).is_none_or(|own| Ok(*own) == world.print(last)), "replay: {what} seeks wrongly");
        match Ending::read(whole).unwrap().replay(&game.id, &mut world) {
            Ok(ledger) => {
                let print = world.print(ledger.turn).unwrap();
                assert!(prints.get(&ledger.turn).is_none_or(|own| *own == print), "replay: {what} has two endings");
            }
            Err(error) => assert!(spoilt, "replay: {what}: {error}"),
        }
    }
}

/// A command that named an entity which was only predicted runs empty. A marked one names none.
fn is_same(given: &[u8], ran: &[u8]) -> bool {
    given == ran || (ran.is_empty() && given.first() != Some(&0xff))
}

/// Whether any room has told a client of its match, and so of its relays.
pub fn was_let_in(peer: &Peer) -> bool {
    peer.saw(|event| match event {
        Event::Waiting(waiting) => !waiting.relays.is_empty(),
        _ => matches!(event, Event::Lobby(_) | Event::Progress(_) | Event::Started),
    })
}

impl Watch for Audit {
    fn event(&mut self, who: Who, peer: &mut Peer, event: &Event) {
        let account = self.clients.entry(who).or_default();
        match event {
            Event::Started => {
                let (ledger, now) = (peer.ledger(), point(peer.ledger()));
                let related = |old| self.history.leads_to(old, now) || self.history.leads_to(now, old);
                assert!(account.at.is_none_or(related), "one stream: #{} changed history and was not told", who.0);
                (account.at, account.turn, account.waiting) = (Some(now), ledger.turn, None);
                account.name.clone_from(&peer.config.name);
                self.history.check("a snapshot", ledger, None);
            }
            Event::Turn { commands, print, .. } => {
                self.played(who, peer, Entry::Turn(commands.clone()), *print);
                let settings = &peer.client.header().expect("it has a world").settings;
                if settings.turn_based {
                    return;
                } else if settings.patience == Patience::Unlimited {
                    self.check_lockstep(peer.ledger());
                }
                if let Some(seat) = peer.client.seat().filter(|_| !self.quiet) {
                    let commands = peer.client.simulation().suggest(seat).expect("the game suggests");
                    commands.into_iter().for_each(|command| self.give(who, peer, command));
                }
            }
            Event::Entry(entry) => self.played(who, peer, entry.clone(), None),
            Event::Status(status) => {
                let delay = match peer.config.input_delay {
                    Delay::Turns(turns) if peer.config.predict == 0 => turns.max(1),
                    _ => MAX_DELAY,
                };
                let seat = peer.client.seat().filter(|seat| !status.behind.contains(seat));
                account.awaited = seat.map(|seat| (seat, delay));
                account.waiting = None;
            }
            Event::Waiting(waiting) => account.waiting = Some(waiting.clone()),
            Event::Reconnecting(_) | Event::Left => {
                // It may be about to give a relay the only copy of the match, and nothing could mend a bad one.
                peer.client.simulation().spoils_snapshots = false;
                (account.waiting, account.awaited) = (None, None);
            }
            Event::Diverged => self.diverged(who, peer),
            Event::Desync(desync) => assert!(self.is_corrupt(), "prints agree: #{} was told of a {desync}", who.0),
            Event::Predicted(turn) => {
                assert!(*turn <= peer.turn() + u64::from(peer.config.predict), "window: #{} ran too far ahead", who.0);
            }
            Event::Cues(cues) => {
                for cue in cues {
                    let known = if cue.first { cue.id > account.last_cue } else { account.predicted.remove(&cue.id) };
                    assert!(known, "events once: #{} was told {cue:?}", who.0);
                    account.last_cue = account.last_cue.max(cue.id);
                    account.predicted.extend((cue.state == CueState::Predicted).then_some(cue.id));
                }
            }
            Event::Notice(text) if text.contains("snapshot was bad") => self.count("bad snapshots"),
            _ => {}
        }
    }

    fn action(&mut self, now: Duration, relay: usize, action: &Action) {
        match action {
            Action::Recall(_) => _ = self.opened.insert(relay, now),
            Action::Begin(header) => {
                let first = self.header.get_or_insert_with(|| (**header).clone());
                assert_eq!(first.id, header.id, "one stream: a second match began");
            }
            Action::Journal(bytes) => {
                // Records as docs/formats.md gives them: length, kind and check, body, checksum.
                let mut rest = if Reader::recognises(bytes) { &bytes[12..] } else { &bytes[..] };
                while let Some((&[a, b, c, d, kind, ..], after)) = rest.split_first_chunk::<8>() {
                    let (body, after) = after.split_at(u32::from_le_bytes([a, b, c, d]) as usize);
                    match kind {
                        1 => self.journalled(now, relay, Entry::from_bytes(body).expect("the entry is sound")),
                        5 => self.count("restored histories"),
                        _ => {}
                    }
                    rest = &after[8..];
                }
            }
            Action::Send(_, bytes) => {
                if let Ok(Some(Down::Entry { entry, .. })) = wire::decode(bytes) {
                    let written = self.written.contains(&Print::of(&entry.to_bytes()));
                    assert!(written, "journal first: {entry:?} was sent before it was written");
                }
            }
            Action::Desync(desync) => {
                assert!(self.is_corrupt(), "prints agree: a room found a {desync}");
                self.odd.extend(&desync.odd);
                self.count(match desync.ruling {
                    Ruling::Agreed => "late desyncs",
                    Ruling::Majority => "majorities",
                    Ruling::Referee => "rulings by a referee",
                    _ => "ties",
                });
            }
            Action::Report(report) => self.count(match report.remedy {
                Remedy::Patched => "patches",
                Remedy::Snapshot => "repairs by snapshot",
                _ => "repairs cut short",
            }),
            _ => {}
        }
    }
}
