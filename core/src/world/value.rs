//! One piece of state of any size.

use alloc::{collections::VecDeque, vec, vec::Vec};
use core::{
    fmt, mem,
    ops::{Deref, DerefMut},
};

use super::{Invalid, Part, Place, Track};
use crate::{
    Portable, Workers, print,
    schema::{ColumnInfo, PartInfo, PartKind, Registry},
};

/// One value of any [`Portable`] type, such as the score. It derefs to that value.
///
/// It is tracked as a whole: any write makes the turn copy and hash all of it. Use a [`Map`](super::Map) for many.
pub struct Value<T> {
    /// Missing only between `unloaded` and `load_piece`.
    now: Option<Version<T>>,
    /// What the open turn overwrote.
    before: Option<Version<T>>,
    frames: VecDeque<Option<Version<T>>>,
    recording: bool,
    stale: bool,
    place: Place,
}

#[derive(Clone)]
struct Version<T> {
    value: T,
    print: Option<u64>,
}

const LOADED: &str = "a value is loaded before it is used";

impl<T: Portable + Clone> Value<T> {
    /// Starts with `value`.
    pub fn new(value: T) -> Self {
        Self { now: Some(Version { value, print: None }), ..Self::unloaded() }
    }

    pub(crate) fn placed(&self) -> Place {
        self.place
    }
}

impl<T: Portable + Clone + Default> Default for Value<T> {
    fn default() -> Self {
        Self::new(T::default())
    }
}

impl<T> Deref for Value<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        &self.now.as_ref().expect(LOADED).value
    }
}

impl<T: Clone> DerefMut for Value<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        let now = self.now.as_mut().expect(LOADED);
        if self.recording && self.before.is_none() {
            self.before = Some(now.clone());
        }
        (now.print, self.stale) = (None, true);
        &mut now.value
    }
}

impl<T: fmt::Debug> fmt::Debug for Value<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

impl<T: Portable + Clone> Part for Value<T> {
    fn describe(name: &str, types: &mut Registry) -> Option<PartInfo> {
        let columns = vec![ColumnInfo { name: "value".into(), shape: T::shape(types), size: None }];
        Some(PartInfo { name: name.into(), kind: PartKind::Value, columns })
    }

    fn unloaded() -> Self {
        Self { now: None, before: None, frames: VecDeque::new(), recording: false, stale: true, place: None }
    }

    fn tracks<'a>(&'a mut self, out: &mut Vec<&'a mut dyn Track>) {
        out.push(self);
    }

    fn validate(&mut self) -> Result<(), Invalid> {
        self.now.as_ref().map(|_| ()).ok_or("its value is missing")
    }
}

impl<T: Portable + Clone> Track for Value<T> {
    fn place(&mut self) -> &mut Place {
        &mut self.place
    }

    fn rows(&self, _: usize) -> u32 {
        1
    }

    fn pieces(&self, _: usize) -> u32 {
        1
    }

    fn piece_print(&mut self, back: usize, _: u32) -> u64 {
        let later = self.frames.range_mut(self.frames.len() - back..).chain([&mut self.before, &mut self.now]);
        let version = later.flatten().next().expect(LOADED);
        *version.print.get_or_insert_with(|| print::hash(&version.value.to_bytes()))
    }

    fn write_piece(&self, back: usize, _: u32, out: &mut Vec<u8>) {
        let later = self.frames.range(self.frames.len() - back..).chain([&self.before, &self.now]);
        later.flatten().next().expect(LOADED).value.encode(out);
    }

    fn write_piece_now(&self, _: u32, out: &mut Vec<u8>) {
        T::encode(self, out);
    }

    fn overwrite(&mut self, _: u32, bytes: &[u8]) -> bool {
        T::from_bytes(bytes).map(|value| **self = value).is_ok()
    }

    fn load_piece(&mut self, piece: u32, bytes: &[u8]) -> Result<(), Invalid> {
        let value = T::from_bytes(bytes).ok().filter(|_| piece == 0).ok_or("its value is malformed")?;
        self.now = Some(Version { value, print: None });
        Ok(())
    }

    fn refresh(&mut self, _: &Workers, changed: &mut dyn FnMut(u32)) {
        if mem::take(&mut self.stale) {
            changed(0);
        }
    }

    fn begin(&mut self, recording: bool) {
        self.recording = recording;
    }

    fn end(&mut self) -> usize {
        let bytes = self.before.as_ref().map_or(0, |before| size_of::<T>() + before.value.to_bytes().len());
        if mem::take(&mut self.recording) {
            self.frames.push_back(self.before.take());
        }
        bytes
    }

    fn undo(&mut self, frames: usize) {
        if let Some(oldest) = self.frames.drain(self.frames.len() - frames..).flatten().next() {
            (self.now, self.stale) = (Some(oldest), true);
        }
    }

    fn forget(&mut self) {
        self.frames.pop_front();
    }
}
