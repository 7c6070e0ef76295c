//! Many values of varying size, tracked one by one.

use alloc::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    vec,
    vec::Vec,
};
use core::{
    fmt, mem,
    ops::{Deref, Index, IndexMut},
};

use super::{Invalid, Part, Place, Track};
use crate::{
    Portable, Reader, Workers,
    limits::MAP_PIECES,
    print,
    schema::{ColumnInfo, PartInfo, PartKind, Registry},
};

/// Values by key, such as an inventory or a path for each entity. It reads as a [`BTreeMap`].
///
/// A turn pays only for the entries that it writes.
pub struct Map<K, V> {
    entries: BTreeMap<K, V>,
    /// The pieces that hold anything, or ever did. A key's hash picks its piece.
    pieces: BTreeMap<u8, Piece<K>>,
    /// What the open turn overwrote. The values are there only if it is recorded.
    before: BTreeMap<K, Option<V>>,
    frames: VecDeque<Frame<K, V>>,
    settled_len: u32,
    stale: BTreeSet<u8>,
    recording: bool,
    place: Place,
}

/// A piece as of the last whole turn.
struct Piece<K> {
    /// The print of each entry.
    prints: BTreeMap<K, u64>,
    /// Their wrapping sum, which can be updated without visiting the others.
    print: u64,
}

struct Frame<K, V> {
    len: u32,
    entries: BTreeMap<K, Option<V>>,
    prints: BTreeMap<u8, u64>,
}

const _: () = assert!(MAP_PIECES == 1 << u8::BITS);

fn piece_of(key: &impl Portable) -> u8 {
    print::hash(&key.to_bytes()) as u8
}

impl<K, V> Default for Map<K, V> {
    fn default() -> Self {
        Self {
            entries: BTreeMap::new(),
            pieces: BTreeMap::new(),
            before: BTreeMap::new(),
            frames: VecDeque::new(),
            settled_len: 0,
            stale: BTreeSet::new(),
            recording: false,
            place: None,
        }
    }
}

impl<K: Portable + Ord + Clone, V: Portable + Clone> Map<K, V> {
    /// An empty map.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets a key's value, and returns the one that it had.
    pub fn insert(&mut self, key: K, value: V) -> Option<V> {
        self.touch(&key);
        self.entries.insert(key, value)
    }

    /// Removes a key, and returns its value.
    pub fn remove(&mut self, key: &K) -> Option<V> {
        self.get_mut(key)?;
        self.entries.remove(key)
    }

    /// A key's value, to change.
    pub fn get_mut(&mut self, key: &K) -> Option<&mut V> {
        self.entries.contains_key(key).then(|| self.touch(key))?;
        self.entries.get_mut(key)
    }

    /// A key's value, to change, first inserting what `value` makes if there is none.
    pub fn get_or_insert_with(&mut self, key: K, value: impl FnOnce() -> V) -> &mut V {
        self.touch(&key);
        self.entries.entry(key).or_insert_with(value)
    }

    /// Removes the entries for which `keep` is false.
    pub fn retain(&mut self, mut keep: impl FnMut(&K, &V) -> bool) {
        let gone: Vec<K> = self.iter().filter(|(key, value)| !keep(key, value)).map(|(key, _)| key.clone()).collect();
        gone.iter().for_each(|key| _ = self.remove(key));
    }

    /// Removes every entry.
    pub fn clear(&mut self) {
        self.retain(|_, _| false);
    }

    /// Every entry, to change, in the order of the keys. Marks them all.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = (&K, &mut V)> {
        self.entries.iter_mut().inspect(|(key, value)| {
            self.before.entry((*key).clone()).or_insert_with(|| self.recording.then(|| (**value).clone()));
        })
    }

    pub(crate) fn placed(&self) -> Place {
        self.place
    }

    fn touch(&mut self, key: &K) {
        if !self.before.contains_key(key) {
            self.before.insert(key.clone(), self.entries.get(key).filter(|_| self.recording).cloned());
        }
    }

    /// Brings a key's piece up to date. Returns the piece, the print that it had, and the entry's size.
    fn rehash(&mut self, key: &K) -> (u8, u64, usize) {
        let mut bytes = key.to_bytes();
        let index = print::hash(&bytes) as u8;
        let piece = self.pieces.entry(index).or_insert_with(|| Piece { prints: BTreeMap::new(), print: 0 });
        let (new, old) = match self.entries.get(key) {
            Some(value) => {
                value.encode(&mut bytes);
                let print = print::hash(&bytes);
                (print, piece.prints.insert(key.clone(), print))
            }
            None => (0, piece.prints.remove(key)),
        };
        let had = piece.print;
        piece.print = had.wrapping_add(new).wrapping_sub(old.unwrap_or(0));
        self.stale.insert(index);
        (index, had, bytes.len())
    }

    fn since(&self, back: usize) -> impl Iterator<Item = &Frame<K, V>> {
        self.frames.range(self.frames.len() - back..)
    }
}

impl<K, V> Deref for Map<K, V> {
    type Target = BTreeMap<K, V>;

    fn deref(&self) -> &BTreeMap<K, V> {
        &self.entries
    }
}

impl<K: Ord, V> Index<&K> for Map<K, V> {
    type Output = V;

    fn index(&self, key: &K) -> &V {
        &self.entries[key]
    }
}

impl<K: Portable + Ord + Clone, V: Portable + Clone> IndexMut<&K> for Map<K, V> {
    fn index_mut(&mut self, key: &K) -> &mut V {
        self.get_mut(key).expect("the key is in the map")
    }
}

impl<K: Portable + Ord + Clone, V: Portable + Clone> FromIterator<(K, V)> for Map<K, V> {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(entries: I) -> Self {
        let mut map = Self::new();
        entries.into_iter().for_each(|(key, value)| _ = map.insert(key, value));
        map
    }
}

impl<K: fmt::Debug, V: fmt::Debug> fmt::Debug for Map<K, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.entries.fmt(f)
    }
}

impl<K: Portable + Ord + Clone, V: Portable + Clone> Part for Map<K, V> {
    fn describe(name: &str, types: &mut Registry) -> Option<PartInfo> {
        let columns = vec![ColumnInfo { name: "entries".into(), shape: <(K, V)>::shape(types), size: None }];
        Some(PartInfo { name: name.into(), kind: PartKind::Map, columns })
    }

    fn unloaded() -> Self {
        Self::new()
    }

    fn tracks<'a>(&'a mut self, out: &mut Vec<&'a mut dyn Track>) {
        out.push(self);
    }
}

impl<K: Portable + Ord + Clone, V: Portable + Clone> Track for Map<K, V> {
    fn place(&mut self) -> &mut Place {
        &mut self.place
    }

    fn rows(&self, back: usize) -> u32 {
        self.since(back).next().map_or(self.settled_len, |frame| frame.len)
    }

    fn pieces(&self, _: usize) -> u32 {
        MAP_PIECES as u32
    }

    fn piece_print(&mut self, back: usize, piece: u32) -> u64 {
        let index = piece as u8;
        let then = self.since(back).find_map(|frame| frame.prints.get(&index).copied());
        then.or_else(|| self.pieces.get(&index).map(|piece| piece.print)).unwrap_or(0)
    }

    fn write_piece(&self, back: usize, piece: u32, out: &mut Vec<u8>) {
        let mut entries = BTreeMap::new();
        for (key, value) in self.since(back).map(|frame| &frame.entries).chain([&self.before]).flatten() {
            if piece_of(key) == piece as u8 {
                entries.entry(key).or_insert(value.as_ref());
            }
        }
        for key in self.pieces.get(&(piece as u8)).into_iter().flat_map(|piece| piece.prints.keys()) {
            entries.entry(key).or_insert_with(|| self.entries.get(key));
        }
        for (key, value) in entries.into_iter().filter_map(|(key, value)| Some((key, value?))) {
            key.encode(out);
            value.encode(out);
        }
    }

    fn rows_now(&self) -> u32 {
        self.entries.len() as u32
    }

    fn write_piece_now(&self, piece: u32, out: &mut Vec<u8>) {
        let settled = self.pieces.get(&(piece as u8)).into_iter().flat_map(|piece| piece.prints.keys());
        let keys: BTreeSet<_> = settled.chain(self.before.keys().filter(|key| piece_of(*key) == piece as u8)).collect();
        for (key, value) in keys.into_iter().filter_map(|key| self.entries.get_key_value(key)) {
            key.encode(out);
            value.encode(out);
        }
    }

    fn load_piece(&mut self, piece: u32, bytes: &[u8]) -> Result<(), Invalid> {
        const { assert!(K::MIN_BYTES > 0, "a map's key cannot be a type with no data") };
        let (mut input, mut last) = (Reader::new(bytes), None);
        while !input.rest().is_empty() {
            let (key, value): (K, V) = input.read().map_err(|_| "an entry is malformed")?;
            if u32::from(piece_of(&key)) != piece || last.replace(key.clone()).is_some_and(|last| last >= key) {
                return Err("an entry is out of place");
            }
            self.insert(key, value);
        }
        Ok(())
    }

    fn refresh(&mut self, _: &Workers, changed: &mut dyn FnMut(u32)) {
        mem::take(&mut self.stale).into_iter().for_each(|piece| changed(piece.into()));
    }

    fn begin(&mut self, recording: bool) {
        self.recording = recording;
    }

    fn end(&mut self) -> usize {
        let len = mem::replace(&mut self.settled_len, self.entries.len() as u32);
        let mut frame = Frame { len, entries: mem::take(&mut self.before), prints: BTreeMap::new() };
        let mut bytes = 0;
        for (key, old) in &frame.entries {
            let (piece, had, size) = self.rehash(key);
            frame.prints.entry(piece).or_insert(had);
            // The new entry's size stands in for the old one's, unless there is no new one.
            let removed = old.as_ref().filter(|_| !self.entries.contains_key(key));
            bytes += size_of::<(K, V)>() + removed.map_or(size, |old| old.to_bytes().len());
        }
        if mem::take(&mut self.recording) {
            self.frames.push_back(frame);
        }
        bytes
    }

    fn undo(&mut self, frames: usize) {
        for frame in self.frames.split_off(self.frames.len() - frames).into_iter().rev() {
            for (key, value) in frame.entries {
                match value {
                    Some(value) => self.entries.insert(key.clone(), value),
                    None => self.entries.remove(&key),
                };
                self.rehash(&key);
            }
            self.settled_len = frame.len;
        }
    }

    fn forget(&mut self) {
        self.frames.pop_front();
    }
}
