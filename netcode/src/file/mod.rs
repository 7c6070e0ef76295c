//! The match file: the relay's journal, the replay and the save. `docs/formats.md` gives the layout.
//!
//! A file is only ever appended to. Cut anywhere, it yields every whole record before the cut.

mod ending;
mod timeline;

use phalanx_core::{Portable, Print};
use twox_hash::XxHash3_64;

pub use self::{
    ending::Ending,
    timeline::{Landmark, Playhead, ReplayError, Replayed, Timeline},
};
use crate::{
    Desync, Entry, Header, Ledger, MatchResult, Report, Settings,
    bulk::Packed,
    limits::{MAX_COMPRESSION_RATIO, MAX_RECORD_BYTES, SNAPSHOT_BYTES_PER_TURN},
};

const MAGIC: &[u8; 8] = b"PHXMATCH";
const VERSION: u32 = 1;
const PREFACE_BYTES: usize = 12;

/// Kinds of record. A reader skips one that it does not know if it is [`OPTIONAL`] or above, and else refuses the file.
const HEADER: u8 = 0;
const ENTRY: u8 = 1;
const PRINT: u8 = 2;
const SNAPSHOT: u8 = 3;
const DESYNC: u8 = 4;
const REBASE: u8 = 5;
const DISCREDITED: u8 = 6;
const REPORT: u8 = 7;
const UNPROVEN: u8 = 8;
const RESULT: u8 = 9;
const OPTIONAL: u8 = 0x80;

/// What a file holds after its header.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Record {
    /// The next entry of the stream.
    Entry(Entry),
    /// A turn and its print. It comes some time after that turn's entry.
    Print(u64, Print),
    /// The world at an earlier point of the stream, to join or seek from.
    Snapshot(Snapshot),
    /// Clients disagreed.
    Desync(Desync),
    /// The stream goes on from this world, whatever came before. A save starts with one.
    Rebase(Snapshot),
    /// The snapshot after this many entries did not load, and is not to be used.
    Discredited(u64),
    /// What was found out about a desync.
    Report(Box<Report>),
    /// The prints and snapshots so far from this turn on may not follow from the stream, and are void. A rebase follows.
    Unproven(u64),
    /// How the match ended, by its referee. It may be played on after that.
    Result(MatchResult),
}

/// A world, compressed, with the ledger right after its turn.
#[derive(Clone, Debug, PartialEq, Eq, Portable)]
pub struct Snapshot {
    /// Where in the stream it stands.
    pub ledger: Ledger,
    /// The world's print.
    pub print: Print,
    pub(crate) packed: Packed,
}

impl Snapshot {
    /// Compresses the bytes that [`Simulation::save`](phalanx_core::Simulation::save) gave.
    #[doc(hidden)]
    pub fn pack(ledger: Ledger, print: Print, world: &[u8]) -> Self {
        Self { ledger, print, packed: Packed::of(world) }
    }

    /// The bytes for [`Simulation::load`](phalanx_core::Simulation::load).
    pub fn unpack(&self) -> Result<Vec<u8>, Error> {
        let (stated, packed) = (self.packed.len, self.packed.packed_len());
        if stated > packed.saturating_mul(MAX_COMPRESSION_RATIO).min(MAX_RECORD_BYTES as u64) {
            return Err(Error::Inflated { stated, packed });
        }
        self.packed.unpack().ok_or(Error::Snapshot)
    }

    /// The turns from this snapshot to a file's next. A large world's are spaced out, so that files stay small.
    #[doc(hidden)]
    pub fn spacing(&self, settings: &Settings) -> u64 {
        (self.packed.packed_len() / SNAPSHOT_BYTES_PER_TURN).max(settings.snapshot_every.into())
    }
}

/// Why a file cannot be read or written.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// It does not begin as a match file does.
    #[error("it is no match file")]
    NotAMatch,
    /// It was written by a later release.
    #[error("it has format version {0}, and this build reads up to version {VERSION}")]
    Version(u32),
    /// It ends before its header does.
    #[error("it is cut off before the end of its header")]
    NoHeader,
    /// A record is not as it was written.
    #[error("the record at byte {offset} is damaged: {problem}")]
    Damaged {
        /// Where the record starts.
        offset: usize,
        /// What is wrong with it.
        problem: String,
    },
    /// A snapshot does not unpack.
    #[error("a snapshot is damaged: it does not unpack to its stated size")]
    Snapshot,
    /// A snapshot claims more bytes than it could hold, or than the limit.
    #[error(
        "a snapshot claims that its {packed} bytes unpack to {stated}; the limits are {MAX_COMPRESSION_RATIO} to 1, and \
         {MAX_RECORD_BYTES} bytes"
    )]
    Inflated {
        /// Its size once unpacked, as it says.
        stated: u64,
        /// Its size in the file.
        packed: u64,
    },
    /// A snapshot's ledger is not the one that the entries give.
    #[error("a snapshot is damaged: the entries after it cannot follow it")]
    Ledger,
    /// A record is over [`MAX_RECORD_BYTES`].
    #[error("a record is larger than {MAX_RECORD_BYTES} bytes")]
    TooLarge,
}

/// The length and kind of a record, with a check of their own: so a damaged length is not taken for a cut.
fn frame(len: u32, kind: u8) -> [u8; 8] {
    let [a, b, c, d] = len.to_le_bytes();
    let [x, y, z, ..] = XxHash3_64::oneshot(&[a, b, c, d, kind]).to_le_bytes();
    [a, b, c, d, kind, x, y, z]
}

/// Each checksum takes in the one before, so no record can be dropped, repeated or moved unnoticed.
fn checksum(previous: u64, record: &[u8]) -> u64 {
    XxHash3_64::oneshot_with_seed(previous, record)
}

/// Turns records into the bytes to append to a file.
#[derive(Clone, Debug)]
#[doc(hidden)]
pub struct Writer {
    checksum: u64,
}

impl Writer {
    /// Begins a file, appending its first bytes to `out`.
    pub fn begin(header: &Header, out: &mut Vec<u8>) -> Result<Self, Error> {
        out.extend_from_slice(MAGIC);
        out.extend_from_slice(&VERSION.to_le_bytes());
        let mut writer = Self { checksum: 0 };
        writer.write(HEADER, header, out).map(|()| writer)
    }

    /// Appends a record's bytes to `out`.
    pub fn record(&mut self, record: &Record, out: &mut Vec<u8>) -> Result<(), Error> {
        match record {
            Record::Entry(entry) => self.write(ENTRY, entry, out),
            Record::Print(turn, print) => self.write(PRINT, &(*turn, *print), out),
            Record::Snapshot(snapshot) => self.snapshot(snapshot, out),
            Record::Rebase(snapshot) => self.write(REBASE, snapshot, out),
            Record::Discredited(entries) => self.write(DISCREDITED, entries, out),
            Record::Desync(desync) => self.write(DESYNC, desync, out),
            Record::Unproven(turn) => self.write(UNPROVEN, turn, out),
            Record::Result(result) => self.write(RESULT, result, out),
            Record::Report(report) => self.write(REPORT, report, out),
        }
    }

    pub(crate) fn snapshot(&mut self, snapshot: &Snapshot, out: &mut Vec<u8>) -> Result<(), Error> {
        self.write(SNAPSHOT, snapshot, out)
    }

    fn write(&mut self, kind: u8, body: &impl Portable, out: &mut Vec<u8>) -> Result<(), Error> {
        let start = out.len();
        out.extend_from_slice(&[0; 8]);
        body.encode(out);
        let Ok(len) = u32::try_from(out.len() - start - 8) else {
            out.truncate(start);
            return Err(Error::TooLarge);
        };
        out[start..start + 8].copy_from_slice(&frame(len, kind));
        self.checksum = checksum(self.checksum, &out[start..]);
        out.extend_from_slice(&self.checksum.to_le_bytes());
        Ok(())
    }
}

/// A save: a file that starts at a snapshot. `entries` are those that have come since.
#[doc(hidden)]
pub fn write_save(
    header: &Header,
    snapshot: Snapshot,
    entries: impl IntoIterator<Item = Entry>,
) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    let mut writer = Writer::begin(header, &mut bytes)?;
    let mut records = [Record::Rebase(snapshot)].into_iter().chain(entries.into_iter().map(Record::Entry));
    records.try_for_each(|record| writer.record(&record, &mut bytes)).map(|()| bytes)
}

/// Reads a file's records in order, checking that the entries make a stream. It ends at a cut or at the first error.
#[derive(Clone, Debug)]
pub struct Reader<'a> {
    header: Header,
    ledger: Ledger,
    frames: Frames<'a>,
    failed: bool,
}

#[derive(Clone, Debug)]
struct Frames<'a> {
    bytes: &'a [u8],
    offset: usize,
    checksum: u64,
}

impl<'a> Frames<'a> {
    /// The next whole record's kind and body.
    fn next(&mut self) -> Result<Option<(u8, &'a [u8])>, &'static str> {
        let rest = &self.bytes[self.offset..];
        let Some(&head @ [a, b, c, d, kind, ..]) = rest.first_chunk::<8>() else { return Ok(None) };
        let len = u32::from_le_bytes([a, b, c, d]);
        if head != frame(len, kind) {
            return Err("its length does not match its check");
        }
        let Some((record, rest)) = rest.split_at_checked((len as usize).saturating_add(8)) else { return Ok(None) };
        let Some(&stated) = rest.first_chunk() else { return Ok(None) };
        let sum = checksum(self.checksum, record);
        if sum != u64::from_le_bytes(stated) {
            return Err("its checksum does not match");
        }
        (self.checksum, self.offset) = (sum, self.offset + record.len() + 8);
        Ok(Some((kind, &record[8..])))
    }
}

impl<'a> Reader<'a> {
    /// Whether `bytes` begin as a match file does.
    pub fn recognises(bytes: &[u8]) -> bool {
        bytes.starts_with(MAGIC)
    }

    /// Reads the header.
    pub fn open(bytes: &'a [u8]) -> Result<Self, Error> {
        if bytes.is_empty() || !MAGIC.starts_with(&bytes[..bytes.len().min(MAGIC.len())]) {
            return Err(Error::NotAMatch);
        }
        let version = bytes.get(MAGIC.len()..).and_then(<[u8]>::first_chunk).ok_or(Error::NoHeader)?;
        if u32::from_le_bytes(*version) != VERSION {
            return Err(Error::Version(u32::from_le_bytes(*version)));
        }
        let damaged = |problem: &dyn ToString| Error::Damaged { offset: PREFACE_BYTES, problem: problem.to_string() };
        let mut frames = Frames { bytes, offset: PREFACE_BYTES, checksum: 0 };
        let header = match frames.next().map_err(|problem| damaged(&problem))?.ok_or(Error::NoHeader)? {
            (HEADER, body) => Header::from_bytes(body).map_err(|problem| damaged(&problem))?,
            _ => return Err(damaged(&"it is no header")),
        };
        header.check().map_err(|problem| damaged(&problem))?;
        Ok(Self { ledger: Ledger::new(&header), header, frames, failed: false })
    }

    /// The header.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// The ledger after the records read so far.
    pub fn ledger(&self) -> &Ledger {
        &self.ledger
    }

    /// The bytes after the records read so far. Once reading has ended without an error, they are a cut-off record.
    pub fn unread(&self) -> usize {
        self.frames.bytes.len() - self.frames.offset
    }

    /// A writer that goes on after the records read so far.
    #[doc(hidden)]
    pub fn writer(&self) -> Writer {
        Writer { checksum: self.frames.checksum }
    }

    fn read(&mut self) -> Result<Option<Record>, Box<dyn std::error::Error>> {
        while let Some((kind, body)) = self.frames.next()? {
            if let Some(record) = self.decode(kind, body)? {
                return Ok(Some(record));
            }
        }
        Ok(None)
    }

    /// Takes in a record; none is an optional one that this build does not know.
    fn decode(&mut self, kind: u8, body: &[u8]) -> Result<Option<Record>, Box<dyn std::error::Error>> {
        let record = match kind {
            ENTRY => Record::Entry(Entry::from_bytes(body)?),
            PRINT => Portable::from_bytes(body).map(|(turn, print)| Record::Print(turn, print))?,
            SNAPSHOT => Record::Snapshot(Snapshot::from_bytes(body)?),
            DESYNC => Record::Desync(Desync::from_bytes(body)?),
            REBASE => Record::Rebase(Snapshot::from_bytes(body)?),
            DISCREDITED => Record::Discredited(u64::from_bytes(body)?),
            UNPROVEN => Record::Unproven(u64::from_bytes(body)?),
            REPORT => Record::Report(Portable::from_bytes(body)?),
            RESULT => Record::Result(MatchResult::from_bytes(body)?),
            OPTIONAL.. => return Ok(None),
            _ => return Err(format!("its kind, {kind}, is unknown to this build").into()),
        };
        match &record {
            Record::Entry(entry) => _ = self.ledger.append(entry)?,
            Record::Snapshot(snapshot) | Record::Rebase(snapshot) => self.take_world(kind, &snapshot.ledger)?,
            _ => {}
        }
        Ok(Some(record))
    }

    /// Takes in the ledger of a snapshot or rebase.
    fn take_world(&mut self, kind: u8, ledger: &Ledger) -> Result<(), &'static str> {
        if !ledger.fits(&self.header) {
            return Err("its snapshot is not of this match");
        }
        if kind == REBASE {
            self.ledger.clone_from(ledger);
        }
        Ok(())
    }
}

impl Iterator for Reader<'_> {
    type Item = Result<Record, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let offset = self.frames.offset;
        let next = if self.failed { Ok(None) } else { self.read() };
        self.failed |= next.is_err();
        next.map_err(|problem| Error::Damaged { offset, problem: problem.to_string() }).transpose()
    }
}

#[cfg(test)]
mod tests {
    use phalanx_core::Setup;

    use super::*;
    use crate::{Digest, GameId};

    fn with_kind(kind: u8) -> Vec<Result<Record, Error>> {
        let game = GameId {
            name: "a".into(),
            version: "1".into(),
            engine: "1".into(),
            module: Digest::of(b""),
            packs: Vec::new(),
        };
        let mut bytes = Vec::new();
        let mut writer = Writer::begin(&Header::offline(game, Setup::new(1, 1)), &mut bytes).unwrap();
        writer.write(kind, &String::from("from a later release"), &mut bytes).unwrap();
        writer.record(&Record::Print(0, Print(7)), &mut bytes).unwrap();
        Reader::open(&bytes).unwrap().collect()
    }

    #[test]
    fn unknown_records_are_skipped_only_if_optional() {
        assert_eq!(with_kind(OPTIONAL + 3), [Ok(Record::Print(0, Print(7)))]);
        assert!(
            matches!(&with_kind(OPTIONAL - 1)[..], [Err(Error::Damaged { problem, .. })] if problem.contains("127"))
        );
    }
}
