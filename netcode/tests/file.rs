//! A match file that is cut, damaged, newer or something else.

mod support;

use std::time::Duration;

use phalanx_core::{Engine, Print, Seat, Simulation};
use phalanx_netcode::{
    Action, Command, Digest, Entry, GameId, Header, Lane, Ledger, Link, MatchId, Opening, Room, Stored, Transmit,
    file::{Ending, Error, Reader, Record, ReplayError, Snapshot, Writer},
};
use support::*;

/// A short match with every kind of record.
struct Sample {
    bytes: Vec<u8>,
    records: Vec<Record>,
    /// Where the header ends, and then each record.
    ends: Vec<usize>,
}

fn sample() -> Sample {
    let header = Header::offline(game(), setup());
    let (mut world, mut ledger, mut records) = (Engine::<minimal::Chase>::new(), Ledger::new(&header), Vec::new());
    world.start(&header.setup).unwrap();
    for turn in 1..=6 {
        let entry = Entry::Turn(vec![Command { seat: Seat(1), sequence: turn, bytes: order(turn as i32) }]);
        entry.play(&mut world, |_, refusal| panic!("{refusal:?}")).unwrap();
        ledger.append(&entry).unwrap();
        let print = world.print(turn).unwrap();
        let snapshot = Snapshot::pack(ledger.clone(), print, &world.save(turn).unwrap());
        records.extend([Record::Entry(entry), Record::Print(turn, print)]);
        match turn {
            2 => records.push(Record::Rebase(snapshot)),
            4 => records.extend([Record::Snapshot(snapshot), Record::Discredited(turn)]),
            _ => {}
        }
    }
    let mut bytes = Vec::new();
    let mut writer = Writer::begin(&header, &mut bytes).unwrap();
    let mut ends = vec![bytes.len()];
    for record in &records {
        writer.record(record, &mut bytes).unwrap();
        ends.push(bytes.len());
    }
    Sample { bytes, records, ends }
}

fn read(bytes: &[u8]) -> Result<Vec<Record>, Error> {
    Reader::open(bytes)?.collect()
}

/// The length to which a room cuts this journal when it resumes the match.
fn resumed_at(stored: Stored) -> Option<usize> {
    let mut room = Room::new("offline".into(), MatchId([1; 8]));
    let (mut client, now) = (client(1, Opening::None), Duration::ZERO);
    client.poll_transmit(now);
    client.handle_open(now, Lane::Turns);
    room.handle_open(now, Link(1));
    while let Some(Transmit::Send(_, bytes)) = client.poll_transmit(now) {
        room.handle_message(now, Link(1), &bytes);
    }
    room.handle_recall(now, Some(stored));
    std::iter::from_fn(|| room.poll_action())
        .find_map(|action| if let Action::Resume(_, len) = action { Some(len as usize) } else { None })
}

#[test]
fn a_file_cut_at_any_byte_yields_every_whole_record_and_can_be_appended_to() {
    let Sample { bytes, records, ends } = sample();
    for cut in 0..=bytes.len() {
        let Some(whole) = ends.iter().rposition(|&end| end <= cut) else {
            let error = if cut == 0 { Error::NotAMatch } else { Error::NoHeader };
            assert_eq!(
                (read(&bytes[..cut]), Stored::read(&bytes[..cut], None).err()),
                (Err(error.clone()), Some(error))
            );
            continue;
        };
        let mut reader = Reader::open(&bytes[..cut]).unwrap();
        assert_eq!(reader.by_ref().collect::<Result<Vec<_>, _>>().unwrap(), records[..whole]);
        assert_eq!(reader.unread(), cut - ends[whole]);
        let stored = Stored::read(&bytes[..cut], None).unwrap();
        assert_eq!((stored.damage.clone(), resumed_at(stored)), (None, Some(ends[whole])));

        let (mut mended, mut writer) = (bytes[..ends[whole]].to_vec(), reader.writer());
        records[whole..].iter().for_each(|record| writer.record(record, &mut mended).unwrap());
        assert!(mended == bytes, "cut at {cut}");
    }
}

#[test]
fn a_flipped_byte_gives_the_records_before_it_and_then_an_error() {
    let Sample { bytes, records, ends } = sample();
    for (at, mask) in (0..bytes.len()).flat_map(|at| [0x01, 0x80, 0xff].map(|mask| (at, mask))) {
        let mut bytes = bytes.clone();
        bytes[at] ^= mask;
        let Some(whole) = ends.iter().rposition(|&end| end <= at) else {
            assert!(Reader::open(&bytes).is_err() && Stored::read(&bytes, None).is_err(), "byte {at}");
            continue;
        };
        let mut found = Vec::from_iter(Reader::open(&bytes).unwrap());
        let error = found.pop().unwrap().unwrap_err();
        assert!(matches!(error, Error::Damaged { offset, .. } if offset == ends[whole]), "byte {at}: {error}");
        assert_eq!(found.into_iter().collect::<Result<Vec<_>, _>>().unwrap(), records[..whole]);
        let stored = Stored::read(&bytes, None).unwrap();
        assert_eq!((stored.damage.clone(), resumed_at(stored)), (Some(error), Some(ends[whole])));
    }
}

#[test]
fn a_record_that_is_dropped_or_repeated_is_noticed() {
    let Sample { bytes, ends, .. } = sample();
    for pair in ends[..ends.len() - 1].windows(2) {
        for (before, after) in [(pair[0], pair[1]), (pair[1], pair[0])] {
            let spliced = [&bytes[..before], &bytes[after..]].concat();
            assert!(matches!(read(&spliced), Err(Error::Damaged { offset, .. }) if offset == before));
        }
    }
}

#[test]
fn a_newer_version_is_refused_with_both_numbers() {
    let mut bytes = sample().bytes;
    bytes[8] = 2;
    assert_eq!(read(&bytes).unwrap_err().to_string(), "it has format version 2, and this build reads up to version 1");
}

#[test]
fn another_kind_of_file_is_no_match() {
    for bytes in [&b""[..], b"\0asm\x01\0\0\0", b"[units]\nhp = 3\n", b"PHXMATCX\x01\0\0\0", &[0; 4096]] {
        assert_eq!((read(bytes), Reader::recognises(bytes)), (Err(Error::NotAMatch), false));
    }
}

#[test]
fn the_end_of_a_file_replays_unless_a_print_or_the_module_differs() {
    let Sample { mut bytes, .. } = sample();
    let replay = |bytes: &[u8], game| {
        Ending::read(Reader::open(bytes).unwrap()).unwrap().replay(&game, &mut Engine::<minimal::Chase>::new())
    };
    assert_eq!(replay(&bytes, game()).map(|ledger| ledger.turn), Ok(6));
    let other = GameId { module: Digest::of(b"other"), ..game() };
    let error = replay(&bytes, other.clone()).unwrap_err().to_string();
    assert!([game(), other].iter().all(|game| error.contains(&game.module.to_string())), "{error}");

    let mut reader = Reader::open(&bytes).unwrap();
    reader.by_ref().for_each(drop);
    reader.writer().record(&Record::Print(5, Print(1)), &mut bytes).unwrap();
    assert!(matches!(replay(&bytes, game()), Err(ReplayError::OtherPrint { turn: 5, recorded: Print(1), .. })));
}
