//! What a pass can run over, and how it is cut into chunks.

use crate::{Column, Id, Ids, Row, Sparse, SparseChunk, Stored, limits::CHUNK_ROWS, world::WrittenChunk};

/// Columns of equal length for a [pass](crate::Turn::pass): one of these, or a tuple of up to ten.
///
/// | Given | Each chunk gets | Marks |
/// |---|---|---|
/// | `&column`, `ids`, `&slice[..]` | `&[T]` | nothing |
/// | `&mut column` | `&mut [T]` | every piece |
/// | `column.sparse()` | [`SparseChunk`] | the pieces written |
/// | `&mut slice[..]`, for scratch data | `&mut [T]` | nothing |
pub trait Lanes {
    /// What each chunk gets.
    type Slices;

    #[doc(hidden)]
    type Unopened: Send;
    #[doc(hidden)]
    fn rows(&self) -> usize;
    #[doc(hidden)]
    fn split(self) -> impl Iterator<Item = Self::Unopened>;
    #[doc(hidden)]
    fn open(chunk: Self::Unopened) -> Self::Slices;
}

macro_rules! lanes {
    ($(impl[$($generics:tt)*] $lane:ty => $unopened:ty => $slices:ty {
        $this:ident: $rows:expr, $split:expr, $open:expr
    })*) => {$(
        impl<$($generics)*> Lanes for $lane {
            type Slices = $slices;
            type Unopened = $unopened;

            fn rows(&$this) -> usize {
                $rows
            }

            fn split($this) -> impl Iterator<Item = $unopened> {
                $split
            }

            #[inline]
            fn open(chunk: $unopened) -> $slices {
                $open(chunk)
            }
        }
    )*};
}

lanes! {
    impl['a, T: Sync] &'a [T] => &'a [T] => &'a [T] {
        self: self.len(), self.chunks(CHUNK_ROWS), core::convert::identity
    }
    impl['a, T: Send] &'a mut [T] => &'a mut [T] => &'a mut [T] {
        self: self.len(), self.chunks_mut(CHUNK_ROWS), core::convert::identity
    }
    impl['a, T: Sync] &'a Column<T> => &'a [T] => &'a [T] {
        self: self.len(), self.chunks(CHUNK_ROWS), core::convert::identity
    }
    impl['a, R: Row] &'a Ids<R> => &'a [Id<R>] => &'a [Id<R>] {
        self: self.len(), self.chunks(CHUNK_ROWS), core::convert::identity
    }
    impl['a, T: Stored] &'a mut Column<T> => WrittenChunk<'a, T> => &'a mut [T] {
        self: self.len(), self.chunks_to_write(), WrittenChunk::mark_all
    }
    impl['a, T: Stored] Sparse<'a, T> => WrittenChunk<'a, T> => SparseChunk<'a, T> {
        self: self.0.len(), self.0.chunks_to_write(), SparseChunk
    }
}

macro_rules! tuples {
    ($($ty:ident $index:tt),*) => {
        impl<$($ty: Lanes),*> Lanes for ($($ty,)*) {
            type Slices = ($($ty::Slices,)*);
            type Unopened = ($($ty::Unopened,)*);

            fn rows(&self) -> usize {
                let rows = [$(self.$index.rows()),*];
                assert!(rows.iter().all(|&count| count == rows[0]), "the columns of a pass differ in length: {rows:?}");
                rows[0]
            }

            fn split(self) -> impl Iterator<Item = Self::Unopened> {
                let mut chunks = ($(self.$index.split(),)*);
                core::iter::from_fn(move || Some(($(chunks.$index.next()?,)*)))
            }

            #[inline]
            fn open(chunk: Self::Unopened) -> Self::Slices {
                ($($ty::open(chunk.$index),)*)
            }
        }
    };
}
tuples!(A 0, B 1);
tuples!(A 0, B 1, C 2);
tuples!(A 0, B 1, C 2, D 3);
tuples!(A 0, B 1, C 2, D 3, E 4);
tuples!(A 0, B 1, C 2, D 3, E 4, F 5);
tuples!(A 0, B 1, C 2, D 3, E 4, F 5, G 6);
tuples!(A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7);
tuples!(A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8);
tuples!(A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8, J 9);
