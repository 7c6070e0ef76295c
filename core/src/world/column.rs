//! A contiguous column, and the undo log behind it.

use alloc::{collections::VecDeque, vec::Vec};
use core::{
    fmt, mem,
    ops::{Deref, Index, IndexMut, Range},
    slice::SliceIndex,
};

use super::{Invalid, Place, Track};
use crate::{
    Stored, Workers,
    limits::{CHUNK_PIECES, CHUNK_ROWS, MAX_ROWS, PIECE_ROWS},
    print,
};

/// One field of every row of a table. It reads as a slice.
///
/// The first write to a piece of 2,048 rows in a turn marks it to be hashed again, and saves it if checkpoints are on.
/// So take only what you change: `column[row] = x` marks one piece, and [`as_mut_slice`](Self::as_mut_slice) all.
pub struct Column<T> {
    /// The rows, followed by those that were spawned in this turn.
    rows: Vec<T>,
    len: usize,
    marks: Vec<Mark<T>>,
    log: Log<T>,
    /// Whether any mark may be `written` or `stale`. These spare an idle column the sweep over its marks.
    any_written: bool,
    any_stale: bool,
    place: Place,
}

/// The state of one piece.
struct Mark<T> {
    /// Written in this turn, so further writes need no bookkeeping.
    written: bool,
    /// Changed since [`Track::refresh`] last looked.
    stale: bool,
    print: Option<u64>,
    /// If `written` in a recorded turn, what the piece was. Otherwise at most a buffer to save it in.
    before: Version<T>,
}

struct Version<T> {
    rows: Vec<T>,
    print: Option<u64>,
}

struct Log<T> {
    recording: bool,
    /// The length after the last whole turn.
    settled_len: usize,
    frames: VecDeque<Frame<T>>,
    /// Buffers of dropped frames. Fresh memory costs three times as much to write as warm.
    pool: Vec<Vec<T>>,
}

struct Frame<T> {
    len: usize,
    /// Ascending by piece.
    saved: Vec<(u32, Version<T>)>,
}

impl<T> Default for Column<T> {
    #[inline(never)]
    fn default() -> Self {
        let log = Log { recording: false, settled_len: 0, frames: VecDeque::new(), pool: Vec::new() };
        Self { rows: Vec::new(), len: 0, marks: Vec::new(), log, any_written: false, any_stale: false, place: None }
    }
}

impl<T> Mark<T> {
    fn new() -> Self {
        Self { written: false, stale: true, print: None, before: Version { rows: Vec::new(), print: None } }
    }
}

impl<T: Copy> Mark<T> {
    /// Notes the turn's first write. `rows` is the piece as it still is, if it is to be saved.
    #[inline(never)]
    fn write(&mut self, rows: Option<&[T]>) {
        self.before.print = self.print.take();
        (self.written, self.stale) = (true, true);
        self.before.rows.extend_from_slice(rows.unwrap_or_default());
    }
}

fn span(piece: usize, len: usize) -> Range<usize> {
    (piece * PIECE_ROWS).min(len)..((piece + 1) * PIECE_ROWS).min(len)
}

#[cold]
fn no_row(row: usize, len: usize) -> ! {
    panic!("there is no row {row} among {len}")
}

/// The stored form of `rows`, in `scratch` unless that is how they lie in memory.
#[inline(never)]
fn stored<'a, T: Stored>(rows: &'a [T], scratch: &'a mut Vec<u8>) -> &'a [u8] {
    const { assert!(T::SIZE > 0, "a column cannot hold a type with no data") };
    T::as_stored(rows).unwrap_or_else(|| {
        scratch.resize(rows.len() * T::SIZE, 0);
        rows.iter().zip(scratch.chunks_exact_mut(T::SIZE)).for_each(|(row, out)| row.store(out));
        scratch
    })
}

impl<T: Stored> Column<T> {
    /// Writes one row.
    #[inline]
    pub fn set(&mut self, row: usize, value: T) {
        self[row] = value;
    }

    /// Some rows, to change. Marks the pieces that they lie in.
    pub fn slice_mut(&mut self, rows: Range<usize>) -> &mut [T] {
        if !self[rows.clone()].is_empty() {
            (rows.start / PIECE_ROWS..rows.end.div_ceil(PIECE_ROWS)).for_each(|piece| self.touch(piece));
        }
        &mut self.rows[rows]
    }

    /// All rows, to change. Marks every piece.
    pub fn as_mut_slice(&mut self) -> &mut [T] {
        self.slice_mut(0..self.len)
    }

    /// All rows, to change. Marks every piece.
    pub fn iter_mut(&mut self) -> core::slice::IterMut<'_, T> {
        self.as_mut_slice().iter_mut()
    }

    /// This column for a [pass](crate::Turn::pass) that writes few of its rows: only the pieces written are marked.
    pub fn sparse(&mut self) -> Sparse<'_, T> {
        Sparse(self)
    }

    pub(crate) fn placed(&self) -> Place {
        self.place
    }

    /// Adds a row that stays out of sight until [`Rows::reveal`].
    #[inline]
    pub(crate) fn stage(&mut self, value: T) {
        assert!(self.rows.len() < MAX_ROWS, "a table or grid holds at most {MAX_ROWS} rows");
        self.rows.push(value);
    }

    /// The rows, with those that are staged.
    pub(crate) fn with_staged(&self) -> &[T] {
        &self.rows
    }

    /// Splits the column for a pass. Each chunk marks and saves its own pieces, on whichever thread it runs.
    pub(crate) fn chunks_to_write(&mut self) -> impl Iterator<Item = WrittenChunk<'_, T>> {
        (self.any_written, self.any_stale) = (true, true);
        let recording = self.log.recording;
        if recording {
            let needy = self.marks.iter_mut().filter(|mark| !mark.written && mark.before.rows.capacity() == 0);
            needy.zip(core::iter::from_fn(|| self.log.pool.pop())).for_each(|(mark, spare)| mark.before.rows = spare);
        }
        let chunks = self.rows[..self.len].chunks_mut(CHUNK_ROWS).zip(self.marks.chunks_mut(CHUNK_PIECES));
        chunks.map(move |(rows, marks)| WrittenChunk { rows, marks, recording })
    }

    #[inline]
    fn touch(&mut self, piece: usize) {
        if !self.marks[piece].written {
            self.first_write(piece);
        }
    }

    #[cold]
    fn first_write(&mut self, piece: usize) {
        (self.any_written, self.any_stale) = (true, true);
        let mark = &mut self.marks[piece];
        let saved = self.log.recording.then(|| &self.rows[span(piece, self.log.settled_len.min(self.rows.len()))]);
        if saved.is_some() && mark.before.rows.capacity() == 0 {
            mark.before.rows = self.log.pool.pop().unwrap_or_default();
        }
        mark.write(saved);
    }

    /// Where the piece as of `back` turns ago is kept: the frame and the position in it.
    #[inline(never)]
    fn find(&self, back: usize, piece: u32) -> Option<(usize, usize)> {
        let frames = &self.log.frames;
        (frames.len() - back..frames.len())
            .find_map(|frame| Some((frame, frames[frame].saved.binary_search_by_key(&piece, |saved| saved.0).ok()?)))
    }

    /// Whether the open turn holds the last whole turn's version of a piece.
    fn saved_now(&self, piece: usize) -> bool {
        self.log.recording && self.marks[piece].written
    }
}

impl<T> Deref for Column<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        // `len` is never the greater. Saying so spares every read the code for a panic.
        &self.rows[..self.len.min(self.rows.len())]
    }
}

impl<T, I: SliceIndex<[T]>> Index<I> for Column<T> {
    type Output = I::Output;

    #[inline]
    fn index(&self, rows: I) -> &I::Output {
        &(**self)[rows]
    }
}

impl<T: Stored> IndexMut<usize> for Column<T> {
    #[inline]
    fn index_mut(&mut self, row: usize) -> &mut T {
        if row >= self.len {
            no_row(row, self.len);
        }
        self.touch(row / PIECE_ROWS);
        &mut self.rows[row]
    }
}

impl<'a, T> IntoIterator for &'a Column<T> {
    type Item = &'a T;
    type IntoIter = core::slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<T: fmt::Debug> fmt::Debug for Column<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

/// What a table does to all of its columns alike.
pub trait Rows: Track {
    /// Makes room for more rows.
    fn reserve(&mut self, rows: usize);
    /// Brings the staged rows into sight.
    fn reveal(&mut self);
    /// Drops the staged rows.
    fn unstage(&mut self);
    /// Removes each row in turn, moving the last row into its place.
    fn swap_remove(&mut self, rows: &[u32]);
}

// These are called through `dyn Rows`. Inlined, a table would hold a copy of each for every column.
impl<T: Stored> Rows for Column<T> {
    #[inline(never)]
    fn reserve(&mut self, rows: usize) {
        self.rows.reserve(rows);
    }

    #[inline(never)]
    fn reveal(&mut self) {
        if self.rows.len() > self.len {
            let pieces = self.len / PIECE_ROWS..self.rows.len().div_ceil(PIECE_ROWS);
            self.marks.resize_with(self.marks.len().max(pieces.end), Mark::new);
            pieces.for_each(|piece| self.touch(piece));
            self.len = self.rows.len();
        }
    }

    fn unstage(&mut self) {
        self.rows.truncate(self.len);
    }

    #[inline(never)]
    fn swap_remove(&mut self, rows: &[u32]) {
        for &row in rows {
            self.touch(row as usize / PIECE_ROWS);
            self.touch((self.len - 1) / PIECE_ROWS);
            self.rows.swap_remove(row as usize);
            self.len -= 1;
        }
    }
}

impl<T: Stored> Track for Column<T> {
    fn place(&mut self) -> &mut Place {
        &mut self.place
    }

    fn rows(&self, back: usize) -> u32 {
        let frames = &self.log.frames;
        frames.get(frames.len() - back).map_or(self.log.settled_len, |frame| frame.len) as u32
    }

    fn pieces(&self, back: usize) -> u32 {
        self.rows(back).div_ceil(PIECE_ROWS as u32)
    }

    fn piece_print(&mut self, back: usize, piece: u32) -> u64 {
        let index = piece as usize;
        let (rows, print) = if let Some((frame, at)) = self.find(back, piece) {
            let version = &mut self.log.frames[frame].saved[at].1;
            (&version.rows[..], &mut version.print)
        } else if self.saved_now(index) {
            let version = &mut self.marks[index].before;
            (&version.rows[..], &mut version.print)
        } else {
            (&self.rows[span(index, self.len)], &mut self.marks[index].print)
        };
        *print.get_or_insert_with(|| print::hash(stored(rows, &mut Vec::new())))
    }

    fn write_piece(&self, back: usize, piece: u32, out: &mut Vec<u8>) {
        let rows = match self.find(back, piece) {
            Some((frame, at)) => &self.log.frames[frame].saved[at].1.rows,
            None if self.saved_now(piece as usize) => &self.marks[piece as usize].before.rows,
            None => &self.rows[span(piece as usize, self.len)],
        };
        out.extend_from_slice(stored(rows, &mut Vec::new()));
    }

    fn write_piece_now(&self, piece: u32, out: &mut Vec<u8>) {
        out.extend_from_slice(stored(&self.rows[span(piece as usize, self.len)], &mut Vec::new()));
    }

    fn overwrite(&mut self, row: u32, bytes: &[u8]) -> bool {
        T::load(bytes).map(|value| self[row as usize] = value).is_some()
    }

    fn expect_pieces(&mut self, pieces: u32) {
        if pieces > 1 {
            self.rows.reserve_exact(pieces as usize * PIECE_ROWS);
        }
    }

    fn load_piece(&mut self, piece: u32, bytes: &[u8]) -> Result<(), Invalid> {
        let rows = bytes.len() / T::SIZE;
        let fits = (1..=PIECE_ROWS).contains(&rows) && self.len + rows <= MAX_ROWS;
        if !fits || !bytes.len().is_multiple_of(T::SIZE) || self.len != piece as usize * PIECE_ROWS {
            return Err("a piece has the wrong length");
        }
        T::load_many(bytes, &mut self.rows).ok_or("a row holds a value that its type cannot have")?;
        // Hashing now, while the bytes are in cache, spares the first print a second trip through memory.
        self.marks.push(Mark { print: Some(print::hash(bytes)), ..Mark::new() });
        (self.len, self.any_stale) = (self.rows.len(), true);
        Ok(())
    }

    fn refresh(&mut self, workers: &Workers, changed: &mut dyn FnMut(u32)) {
        if !mem::take(&mut self.any_stale) {
            return;
        }
        let mut unhashed = Vec::new();
        for ((marks, rows), first) in
            self.marks.chunks_mut(CHUNK_PIECES).zip(self.rows.chunks(CHUNK_ROWS)).zip((0..).step_by(CHUNK_PIECES))
        {
            let mut hashed = true;
            for (mark, piece) in marks.iter_mut().zip(first..).filter(|(mark, _)| mark.stale) {
                mark.stale = false;
                hashed &= mark.print.is_some();
                changed(piece);
            }
            if !hashed {
                unhashed.push((marks, rows));
            }
        }
        workers.map(unhashed, |(marks, rows)| {
            let mut scratch = Vec::new();
            for (mark, rows) in marks.iter_mut().zip(rows.chunks(PIECE_ROWS)) {
                mark.print.get_or_insert_with(|| print::hash(stored(rows, &mut scratch)));
            }
        });
    }

    fn begin(&mut self, recording: bool) {
        self.log.recording = recording;
        if !recording {
            self.log.pool = Vec::new();
        }
    }

    fn end(&mut self) -> usize {
        let mut frame = Frame { len: mem::replace(&mut self.log.settled_len, self.len), saved: Vec::new() };
        let mut bytes = 0;
        if mem::take(&mut self.any_written) {
            for (mark, piece) in self.marks.iter_mut().zip(0..) {
                mark.written = false;
                if mark.before.rows.capacity() > 0 {
                    let version = Version { rows: mem::take(&mut mark.before.rows), print: mark.before.print };
                    if version.rows.is_empty() {
                        self.log.pool.push(version.rows);
                    } else {
                        bytes += size_of_val(&version.rows[..]);
                        frame.saved.push((piece, version));
                    }
                }
            }
            self.marks.truncate(self.len.div_ceil(PIECE_ROWS));
        }
        if mem::take(&mut self.log.recording) {
            self.log.frames.push_back(frame);
        }
        bytes
    }

    fn undo(&mut self, frames: usize) {
        let len = self.rows(frames) as usize;
        let first = self.log.frames.len() - frames;
        self.rows.truncate(len);
        self.marks.resize_with(len.div_ceil(PIECE_ROWS), Mark::new);
        // Only each piece's oldest version is copied. Between turns `written` is free to note that.
        for frame in first..first + frames {
            for (piece, Version { rows, print }) in &self.log.frames[frame].saved {
                if let Some(mark) = self.marks.get_mut(*piece as usize).filter(|mark| !mark.written) {
                    let span = span(*piece as usize, len);
                    self.rows.resize(self.rows.len().max(span.end), rows[0]);
                    self.rows[span].copy_from_slice(rows);
                    (mark.print, mark.written, mark.stale, self.any_stale) = (*print, true, true, true);
                }
            }
        }
        for _ in 0..frames {
            let frame = self.log.frames.pop_back();
            for (piece, _) in frame.iter().flat_map(|frame| &frame.saved) {
                self.marks.get_mut(*piece as usize).into_iter().for_each(|mark| mark.written = false);
            }
            self.log.recycle(frame);
        }
        (self.len, self.log.settled_len) = (len, len);
    }

    fn forget(&mut self) {
        let frame = self.log.frames.pop_front();
        self.log.recycle(frame);
    }
}

impl<T> Log<T> {
    /// Keeps a frame's buffers for the next turn. One turn can use one for each piece, so more would only hold memory.
    #[inline(never)]
    fn recycle(&mut self, frame: Option<Frame<T>>) {
        for (_, Version { mut rows, .. }) in frame.map_or(Vec::new(), |frame| frame.saved) {
            if self.pool.len() < self.settled_len.div_ceil(PIECE_ROWS) {
                rows.clear();
                self.pool.push(rows);
            }
        }
    }
}

/// One chunk of a column that a pass may write, not yet marked.
#[doc(hidden)]
pub struct WrittenChunk<'a, T> {
    rows: &'a mut [T],
    marks: &'a mut [Mark<T>],
    recording: bool,
}

impl<'a, T: Copy> WrittenChunk<'a, T> {
    #[inline]
    fn touch(&mut self, piece: usize) {
        if !self.marks[piece].written {
            self.marks[piece].write(self.recording.then(|| &self.rows[span(piece, self.rows.len())]));
        }
    }

    pub(crate) fn mark_all(mut self) -> &'a mut [T] {
        (0..self.marks.len()).for_each(|piece| self.touch(piece));
        self.rows
    }
}

/// A column that a pass writes here and there. See [`Column::sparse`].
pub struct Sparse<'a, T>(pub(crate) &'a mut Column<T>);

/// One chunk of a [`Sparse`] column. It reads as a slice, and `chunk[row] = x` marks one piece.
pub struct SparseChunk<'a, T>(pub(crate) WrittenChunk<'a, T>);

impl<T> Deref for SparseChunk<'_, T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        self.0.rows
    }
}

impl<T> Index<usize> for SparseChunk<'_, T> {
    type Output = T;

    #[inline]
    fn index(&self, row: usize) -> &T {
        &self.0.rows[row]
    }
}

impl<T: Copy> IndexMut<usize> for SparseChunk<'_, T> {
    #[inline]
    fn index_mut(&mut self, row: usize) -> &mut T {
        self.0.touch(row / PIECE_ROWS);
        &mut self.0.rows[row]
    }
}
