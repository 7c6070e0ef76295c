//! `Portable` for numbers and the standard containers.

use alloc::{
    boxed::Box,
    collections::{BTreeMap, BTreeSet, VecDeque},
    string::String,
    vec,
    vec::Vec,
};

use super::{DecodeError, Portable, Reader};
use crate::{
    Angle, Fix32, Fix64, Seat, Vec2,
    schema::{Registry, Shape},
};

/// The longest varint, that of a `u64`.
const MAX_SCALAR_BYTES: usize = 10;

macro_rules! scalars {
    ($($ty:ty => $shape:ident),*) => {$(
        impl Portable for $ty {
            fn shape(_: &mut Registry) -> Shape {
                Shape::$shape
            }

            #[inline(never)]
            fn encode(&self, out: &mut Vec<u8>) {
                let mut buffer = [0; MAX_SCALAR_BYTES];
                out.extend_from_slice(postcard::to_slice(self, &mut buffer).expect("the buffer fits any scalar"));
            }

            #[inline(never)]
            fn decode(input: &mut Reader<'_>) -> Result<Self, DecodeError> {
                input.scalar()
            }
        }
    )*};
}
scalars!(bool => Bool, u16 => U16, u32 => U32, u64 => U64, i8 => I8, i16 => I16, i32 => I32, i64 => I64);

impl Portable for u8 {
    fn shape(_: &mut Registry) -> Shape {
        Shape::U8
    }

    fn encode(&self, out: &mut Vec<u8>) {
        out.push(*self);
    }

    fn decode(input: &mut Reader<'_>) -> Result<Self, DecodeError> {
        Ok(input.take(1)?[0])
    }

    fn encode_many(items: &[u8], out: &mut Vec<u8>) {
        out.extend_from_slice(items);
    }

    fn decode_many(input: &mut Reader<'_>, count: usize) -> Result<Vec<u8>, DecodeError> {
        input.take(count).map(<[u8]>::to_vec)
    }
}

/// Types that are encoded as a plainer one, and have a shape of their own so that tools show them well.
macro_rules! wrappers {
    ($($ty:ident: $into:expr, $from:expr;)*) => {$(
        impl Portable for $ty {
            fn shape(_: &mut Registry) -> Shape {
                Shape::$ty
            }

            fn encode(&self, out: &mut Vec<u8>) {
                $into(*self).encode(out);
            }

            fn decode(input: &mut Reader<'_>) -> Result<Self, DecodeError> {
                input.read().map($from)
            }
        }
    )*};
}
wrappers! {
    Fix32: Fix32::to_bits, Fix32::from_bits;
    Fix64: Fix64::to_bits, Fix64::from_bits;
    Angle: Angle::to_bits, Angle::from_bits;
    Seat: |Seat(number)| number, Seat;
    Vec2: |Vec2 { x, y }| (x, y), |(x, y)| Vec2 { x, y };
}

fn encode_count<T: Portable>(count: usize, out: &mut Vec<u8>) {
    const { assert!(T::MIN_BYTES > 0, "a list of empty values holds nothing but its length: use a `u32`") };
    u32::try_from(count).expect("a list has fewer than 2^32 items").encode(out);
}

fn decode_count<T: Portable>(input: &mut Reader<'_>) -> Result<usize, DecodeError> {
    input.count(T::MIN_BYTES.max(1))
}

/// Like `collect`, which for a tree would bring a whole sort into every module.
fn filled<T, C: Default + Extend<T>>(items: Vec<T>) -> C {
    let mut tree = C::default();
    tree.extend(items);
    tree
}

impl Portable for String {
    fn shape(_: &mut Registry) -> Shape {
        Shape::Text
    }

    #[inline(never)]
    fn encode(&self, out: &mut Vec<u8>) {
        encode_count::<u8>(self.len(), out);
        out.extend_from_slice(self.as_bytes());
    }

    #[inline(never)]
    fn decode(input: &mut Reader<'_>) -> Result<Self, DecodeError> {
        Self::from_utf8(input.read()?).map_err(|_| DecodeError::Invalid)
    }
}

impl<T: Portable> Portable for Box<T> {
    const MIN_BYTES: usize = T::MIN_BYTES;

    fn shape(types: &mut Registry) -> Shape {
        T::shape(types)
    }

    fn encode(&self, out: &mut Vec<u8>) {
        T::encode(self, out);
    }

    fn decode(input: &mut Reader<'_>) -> Result<Self, DecodeError> {
        input.read().map(Self::new)
    }
}

impl<T: Portable> Portable for Option<T> {
    fn shape(types: &mut Registry) -> Shape {
        Shape::Option(Box::new(T::shape(types)))
    }

    fn encode(&self, out: &mut Vec<u8>) {
        out.push(self.is_some().into());
        if let Some(value) = self {
            value.encode(out);
        }
    }

    fn decode(input: &mut Reader<'_>) -> Result<Self, DecodeError> {
        input.read::<bool>()?.then(|| input.read()).transpose()
    }
}

impl<T: Portable> Portable for Vec<T> {
    fn shape(types: &mut Registry) -> Shape {
        Shape::List(Box::new(T::shape(types)))
    }

    fn encode(&self, out: &mut Vec<u8>) {
        encode_count::<T>(self.len(), out);
        T::encode_many(self, out);
    }

    fn decode(input: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let count = decode_count::<T>(input)?;
        T::decode_many(input, count)
    }
}

impl<T: Portable> Portable for VecDeque<T> {
    fn shape(types: &mut Registry) -> Shape {
        Vec::<T>::shape(types)
    }

    fn encode(&self, out: &mut Vec<u8>) {
        encode_count::<T>(self.len(), out);
        self.iter().for_each(|item| item.encode(out));
    }

    fn decode(input: &mut Reader<'_>) -> Result<Self, DecodeError> {
        input.read::<Vec<T>>().map(Self::from)
    }
}

impl<T: Portable + Ord> Portable for BTreeSet<T> {
    fn shape(types: &mut Registry) -> Shape {
        Shape::Set(Box::new(T::shape(types)))
    }

    fn encode(&self, out: &mut Vec<u8>) {
        encode_count::<T>(self.len(), out);
        self.iter().for_each(|item| item.encode(out));
    }

    fn decode(input: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let items: Vec<T> = input.read()?;
        if items.is_sorted_by(|a, b| a < b) { Ok(filled(items)) } else { Err(DecodeError::Unsorted) }
    }
}

impl<K: Portable + Ord, V: Portable> Portable for BTreeMap<K, V> {
    fn shape(types: &mut Registry) -> Shape {
        Shape::Map(Box::new(K::shape(types)), Box::new(V::shape(types)))
    }

    fn encode(&self, out: &mut Vec<u8>) {
        encode_count::<(K, V)>(self.len(), out);
        for (key, value) in self {
            key.encode(out);
            value.encode(out);
        }
    }

    fn decode(input: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let pairs: Vec<(K, V)> = input.read()?;
        if pairs.is_sorted_by(|a, b| a.0 < b.0) { Ok(filled(pairs)) } else { Err(DecodeError::Unsorted) }
    }
}

impl<T: Portable, const N: usize> Portable for [T; N] {
    const MIN_BYTES: usize = T::MIN_BYTES * N;

    fn shape(types: &mut Registry) -> Shape {
        Shape::Array(Box::new(T::shape(types)), N as u32)
    }

    fn encode(&self, out: &mut Vec<u8>) {
        T::encode_many(self, out);
    }

    fn decode(input: &mut Reader<'_>) -> Result<Self, DecodeError> {
        T::decode_many(input, N)?.try_into().map_err(|_| DecodeError::Short)
    }
}

macro_rules! tuples {
    ($(($($ty:ident $index:tt),*))*) => {$(
        #[allow(unused_variables)]
        impl<$($ty: Portable),*> Portable for ($($ty,)*) {
            const MIN_BYTES: usize = 0 $(+ $ty::MIN_BYTES)*;

            fn shape(types: &mut Registry) -> Shape {
                Shape::Tuple(vec![$($ty::shape(types)),*])
            }

            fn encode(&self, out: &mut Vec<u8>) {
                $(self.$index.encode(out);)*
            }

            fn decode(input: &mut Reader<'_>) -> Result<Self, DecodeError> {
                Ok(($(input.read::<$ty>()?,)*))
            }
        }
    )*};
}
tuples!(() (A 0) (A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3) (A 0, B 1, C 2, D 3, E 4));
