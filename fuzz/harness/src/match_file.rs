//! Match files: into every reader, the offline tools, and a room that resumes from one.
//!
//! The first byte of an input says what the rest is: a whole file, or one field for each record with its kind and its
//! body. Those are given their lengths and checksums here, so that changed records are read.

use std::io;

use phalanx_core::{Engine, Seat, Simulation};
use phalanx_inspect::files::{OldSave, Recording, Style, diff, log, migrate};
use phalanx_netcode::{
    Opening, ReportName, Stored,
    file::{Ending, Reader, Record, Timeline},
    wire::{Control, SavedSeats},
};
use phalanx_simulator::{Journal, Net, ROOM, ms};
use twox_hash::XxHash3_64;

use crate::{
    Target, join, shown,
    specimen::{self, HP, Nest},
    split, wire,
};

/// The target.
pub const TARGET: Target = Target { name: "match_file", run, seeds };

const WHOLE: u8 = 0;
const RECORDS: u8 = 1;
/// As records, but for a room and its clients, which are slower than the tools.
const RESUMED: u8 = 2;

const PREFACE: &[u8] = b"PHXMATCH\x01\0\0\0";

fn run(input: &[u8]) -> bool {
    match input.split_first() {
        Some((&WHOLE, file)) => read(file),
        Some((&RECORDS, records)) => read(&frame(&split(records))),
        Some((&RESUMED, records)) => resume(frame(&split(records))),
        _ => false,
    }
}

/// A file of these records, as `docs/formats.md` lays it out.
fn frame(records: &[&[u8]]) -> Vec<u8> {
    let (mut file, mut checksum) = (PREFACE.to_vec(), 0);
    for (kind, body) in records.iter().filter_map(|record| record.split_first()) {
        let (start, head) = (file.len(), [&(body.len() as u32).to_le_bytes()[..], &[*kind]].concat());
        file.extend([&head, &XxHash3_64::oneshot(&head).to_le_bytes()[..3], body].concat());
        checksum = XxHash3_64::oneshot_with_seed(checksum, &file[start..]);
        file.extend(checksum.to_le_bytes());
    }
    file
}

fn unframe(file: &[u8]) -> Vec<Vec<u8>> {
    let (mut rest, mut records) = (&file[PREFACE.len()..], Vec::new());
    while let [a, b, c, d, kind, _, _, _, body @ ..] = rest {
        let len = u32::from_le_bytes([*a, *b, *c, *d]) as usize;
        records.push([&[*kind], &body[..len]].concat());
        rest = &body[len + size_of::<u64>()..];
    }
    records
}

fn read(bytes: &[u8]) -> bool {
    let Some(reader) = shown(Reader::open(bytes)) else { return false };
    let sound = reader.clone().all(|record| shown(record).is_some());
    let stored = Stored::read(bytes, None).expect("its header was read");
    let (file, damage) = Timeline::salvage(bytes.to_vec()).expect("its header was read");
    let judged = [stored.damage.is_none(), damage.is_none(), Ending::read(reader).is_ok()];
    assert_eq!(judged, [sound; 3], "the readers disagree on whether the file is damaged");

    let game = file.header().game.clone();
    let ended = shown(file.ending().replay(&game, &mut Engine::<Nest>::new())).is_some();
    let (first, last) = (file.first(), file.last());
    let held = Vec::from_iter(std::iter::successors(Some(first), |&turn| file.after(turn)));
    for turn in [0, first, first + 1, held[held.len() / 2], last, last + 1, u64::MAX] {
        _ = (shown(file.ledger(turn)), shown(file.world(turn)), file.withdrawn(turn), file.open_entries());
    }
    for (_, note) in file.notes() {
        if let Record::Report(report) = note
            && let Ok(Some(cut)) = file.report_file(&ReportName::from(&**report))
        {
            _ = (report.name(), report.to_string(), shown(Timeline::read(cut)));
        }
    }

    let open = || Recording::new(file.clone(), &game, Box::new(Engine::<Nest>::new())).expect("it is the file's game");
    let mut recording = open();
    let replayed = shown(recording.replay(Some(first), last, |_, _| Ok::<_, phalanx_inspect::Error>(()))).is_some();
    for style in [Style::Text, Style::Json] {
        shown(log(&mut recording, 0..=u64::MAX, style, &mut io::sink()));
    }
    if let Some(save) = shown(recording.save(held[held.len() / 2])) {
        let save = Timeline::read(save).expect("a save that was just made is sound");
        let mut save = Recording::new(save, &game, Box::new(Engine::<Nest>::new())).expect("it is the file's game");
        shown(diff(&mut open(), &mut save, 4)).map(|comparison| (comparison.to_string(), comparison.to_json()));
    }
    if let Some(world) = shown(recording.world(last)) {
        let old = OldSave { file: &file, world: &world, game: Some(recording.game()) };
        shown(migrate(old, &mut Engine::<Nest>::new(), &game, &[].into()));
    }
    sound && ended && replayed
}

/// Gives the file to one relay as its journal, and to a client of another as its save.
fn resume(bytes: Vec<u8>) -> bool {
    let Ok(ending) = Reader::open(&bytes).and_then(Ending::read) else { return false };
    let mut net = Net::new(specimen::game(), 2);
    net.relays[0].refereed = ending.header().settings.thin_only;
    net.tamper(wire::keep_on_these_relays);
    net.relays[0].store.journals.push(Journal { id: ending.header().id, room: ROOM.into(), bytes, synced: 0 });
    // The tokens come from the network's seed, so these are the players of the seeds' matches.
    let players = [(); 2].map(|()| if net.relays[0].refereed { net.join_thin() } else { net.join() });

    let mut config = net.config();
    let mut seats = SavedSeats::default();
    seats.open = true;
    config.opening = Opening::Save(Box::new(ending), net.settings.clone(), seats);
    if shown(phalanx_netcode::Client::new(net.game.world(), config.clone())).is_some() {
        config.relay.clone_from(&net.relays[1].address);
        net.join_with(|own| *own = config);
    }
    net.run_for(ms(150));
    net.peers.iter_mut().for_each(|peer| _ = peer.client.control(Control::Begin));
    net.run_for(ms(250));
    players.iter().all(|&who| net[who].client.turn().is_some())
}

/// The journal of a short match, and a player's own recording of it.
fn files(troubled: bool) -> [Vec<u8>; 2] {
    let mut net = Net::new(specimen::game(), 2);
    net.settings.snapshot_every = if troubled { 1000 } else { 4 };
    let [a, b] = [net.join_with(|config| config.record = true), net.join()];
    net[a].bot = true;
    net.play(3);
    if troubled {
        net[b].client.control(Control::Pause(true)).expect("it is connected");
        net.run_for(ms(100));
        let commands = net[b].client.simulation().suggest(Seat(1)).expect("the game suggests");
        commands.into_iter().for_each(|command| _ = net[b].client.send(command));
        net.run_for(ms(100));
        net[b].client.control(Control::Pause(false)).expect("it is connected");
        net[b].client.corrupt(HP).expect("that is a field");
        net.run_until(|net| !net.relays[0].reports.is_empty());
        net.crash_relay(0);
        net.restart_relay(0);
    }
    net.play(4);
    [net.relays[0].journal().bytes.clone(), net[a].recording.clone()]
}

/// The journal of a short thin-only match.
fn thin_only() -> Vec<u8> {
    let mut net = Net::new(specimen::game(), 2);
    (net.relays[0].refereed, net.settings.thin_only, net.settings.snapshot_every) = (true, true, 4);
    _ = [net.join_thin(), net.join_thin()];
    net.play(6);
    net.relays[0].journal().bytes.clone()
}

fn seeds() -> Vec<Vec<u8>> {
    let ([plain, _], [journal, recording]) = (files(false), files(true));
    let save =
        Recording::new(Timeline::read(journal.clone()).unwrap(), &specimen::id(), Box::new(Engine::<Nest>::new()))
            .and_then(|mut recording| recording.save(5))
            .expect("the journal holds that turn");
    let records = |mode, file: &[u8]| [vec![mode], join(unframe(file))].concat();
    let mut seeds = Vec::from([&plain, &journal, &recording, &save].map(|file| records(RECORDS, file)));
    seeds.extend([&plain, &journal, &thin_only()].map(|file| records(RESUMED, file)));
    seeds.push([vec![WHOLE], save].concat());
    seeds
}
