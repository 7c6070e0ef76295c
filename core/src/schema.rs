//! How a game describes itself, so that hosts and tools need none of its code.

use alloc::{boxed::Box, string::String, vec::Vec};
use core::any::TypeId;

use crate::{Calendar, Portable, Rule};

/// Everything that a game says about itself.
#[derive(Clone, Debug, PartialEq, Eq, Portable)]
#[non_exhaustive]
pub struct Description {
    /// The game's name.
    pub name: String,
    /// The game's version.
    pub version: String,
    /// The version of the engine that it was built with.
    pub engine: String,
    /// The fewest and most seats in a match.
    pub seats: (u16, u16),
    /// The numbers that a match may set.
    pub rules: Vec<Rule>,
    /// What maps its turns to dates.
    pub calendar: Calendar,
    /// The structs and enums that [`Shape::Named`] points to.
    pub types: Vec<Type>,
    /// The parts of the world, in the order of the print. The first, `$match`, is the engine's own.
    pub parts: Vec<PartInfo>,
    /// What a seat can send.
    pub command: Shape,
    /// What a turn can emit.
    pub event: Shape,
    /// What can be asked of the world.
    pub queries: Vec<QueryInfo>,
    /// What data packs are laid over, if the game takes them.
    pub data: Option<Shape>,
}

impl Description {
    /// That of a [`Simulation`](crate::Simulation) of your own: it takes any number of seats, shows no parts, and its
    /// commands and events are [opaque](Shape::Opaque).
    pub fn new(name: &str, version: &str) -> Self {
        Self {
            name: name.into(),
            version: version.into(),
            engine: crate::VERSION.into(),
            seats: (1, u16::MAX),
            rules: Vec::new(),
            calendar: Calendar::new(1, 1, 1, 1),
            types: Vec::new(),
            parts: Vec::new(),
            command: Shape::Opaque,
            event: Shape::Opaque,
            queries: Vec::new(),
            data: None,
        }
    }
}

/// The form of a [`Portable`] type.
#[derive(Clone, Debug, PartialEq, Eq, Portable)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the plain variants are the types that they name")]
pub enum Shape {
    Bool,
    U8,
    U16,
    U32,
    U64,
    I8,
    I16,
    I32,
    I64,
    Fix32,
    Fix64,
    Angle,
    Vec2,
    Seat,
    Text,
    /// The id of a row with this name.
    Id(String),
    Option(Box<Shape>),
    List(Box<Shape>),
    Set(Box<Shape>),
    /// Key, then value.
    Map(Box<Shape>, Box<Shape>),
    /// Item, then length.
    Array(Box<Shape>, u32),
    Tuple(Vec<Shape>),
    /// A struct or enum, by its index in the list of types.
    Named(u32),
    /// A whole command, event, question or answer in an encoding that only its game knows.
    Opaque,
}

/// A struct or enum.
#[derive(Clone, Debug, PartialEq, Eq, Portable)]
pub struct Type {
    /// Its name, without a path.
    pub name: String,
    /// What it holds.
    pub body: Body,
}

/// Named fields, in order. Those of a tuple struct or variant are named `0`, `1` and so on.
pub type Fields = Vec<(String, Shape)>;

/// What a struct or enum holds.
#[derive(Clone, Debug, PartialEq, Eq, Portable)]
pub enum Body {
    /// A struct's fields.
    Struct(Fields),
    /// An enum's variants, in order, each with its fields.
    Enum(Vec<(String, Fields)>),
}

/// One table, grid, value or map of a world.
#[derive(Clone, Debug, PartialEq, Eq, Portable)]
#[non_exhaustive]
pub struct PartInfo {
    /// Its field's name in the world.
    pub name: String,
    /// What it is.
    pub kind: PartKind,
    /// Its columns, in the order of the print.
    pub columns: Vec<ColumnInfo>,
}

/// The kinds of part, each with the columns that it has.
#[derive(Clone, Debug, PartialEq, Eq, Portable)]
#[non_exhaustive]
pub enum PartKind {
    /// `id`, one column for each field of the named row, and `$slots`, the id allocator.
    Table(String),
    /// `size`, which is width and height, and `cells`, row by row.
    Grid,
    /// `value`: one piece, which is the value's encoding.
    Value,
    /// `entries`: pieces of encoded pairs of key and value.
    Map,
}

/// One column of a part.
#[derive(Clone, Debug, PartialEq, Eq, Portable)]
#[non_exhaustive]
pub struct ColumnInfo {
    /// Its name.
    pub name: String,
    /// The form of one row.
    pub shape: Shape,
    /// The bytes in a row's stored form; none where rows are encoded and vary in size.
    pub size: Option<u32>,
}

/// A question that a game answers.
#[derive(Clone, Debug, PartialEq, Eq, Portable)]
#[non_exhaustive]
pub struct QueryInfo {
    /// Its name.
    pub name: String,
    /// The form of what it takes.
    pub question: Shape,
    /// The form of what it gives.
    pub answer: Shape,
}

/// Collects the structs and enums met while describing a game.
#[derive(Debug, Default)]
pub struct Registry {
    ids: Vec<TypeId>,
    types: Vec<Type>,
}

impl Registry {
    /// The shape of `T`, adding it on first sight. A type may contain itself.
    pub fn define<T: 'static>(&mut self, name: &str, body: impl FnOnce(&mut Self) -> Body) -> Shape {
        let (index, is_new) = self.enter(TypeId::of::<T>(), name);
        if is_new {
            let body = body(self);
            self.fill(index, body);
        }
        Shape::Named(index as u32)
    }

    /// A type's index, and whether it was added now. Like [`Self::fill`], it is kept out of every type's own code.
    #[inline(never)]
    fn enter(&mut self, id: TypeId, name: &str) -> (usize, bool) {
        let known = self.ids.iter().position(|&other| other == id);
        if known.is_none() {
            self.ids.push(id);
            self.types.push(Type { name: name.into(), body: Body::Struct(Vec::new()) });
        }
        (known.unwrap_or(self.ids.len() - 1), known.is_none())
    }

    #[inline(never)]
    fn fill(&mut self, index: usize, body: Body) {
        self.types[index].body = body;
    }

    /// The types met so far.
    pub fn types(&self) -> &[Type] {
        &self.types
    }
}

/// Whether two shapes, each with its own list of types, have the same fields and variants in the same order, and so the
/// same bytes. The names of types do not count, and `ids` says whether those of two rows do.
#[doc(hidden)]
pub fn alike(a: (&[Type], &Shape), b: (&[Type], &Shape), ids: &dyn Fn(&str, &str) -> bool) -> bool {
    fn pair<'a>(a: &'a Fields, b: &'a Fields, left: &mut Vec<(&'a Shape, &'a Shape)>) -> bool {
        left.extend(a.iter().zip(b).map(|(a, b)| (&a.1, &b.1)));
        a.iter().map(|field| &field.0).eq(b.iter().map(|field| &field.0))
    }
    // A list and not recursion, as a type may contain itself.
    let (mut left, mut seen) = (Vec::from([(a.1, b.1)]), Vec::new());
    while let Some(shapes) = left.pop() {
        let same = match shapes {
            (Shape::Id(a), Shape::Id(b)) => ids(a, b),
            (Shape::Array(_, a), Shape::Array(_, b)) if a != b => false,
            (Shape::Option(a), Shape::Option(b))
            | (Shape::List(a), Shape::List(b))
            | (Shape::Set(a), Shape::Set(b))
            | (Shape::Array(a, _), Shape::Array(b, _)) => {
                left.push((a, b));
                true
            }
            (Shape::Map(a_key, a), Shape::Map(b_key, b)) => {
                left.extend([(&**a_key, &**b_key), (a, b)]);
                true
            }
            (Shape::Tuple(a), Shape::Tuple(b)) => {
                left.extend(a.iter().zip(b));
                a.len() == b.len()
            }
            (&Shape::Named(i), &Shape::Named(j)) if seen.contains(&(i, j)) => true,
            (&Shape::Named(i), &Shape::Named(j)) => {
                seen.push((i, j));
                match (a.0.get(i as usize).map(|ty| &ty.body), b.0.get(j as usize).map(|ty| &ty.body)) {
                    (Some(Body::Struct(a)), Some(Body::Struct(b))) => pair(a, b, &mut left),
                    (Some(Body::Enum(a)), Some(Body::Enum(b))) => {
                        a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.0 == b.0 && pair(&a.1, &b.1, &mut left))
                    }
                    _ => false,
                }
            }
            (a, b) => a == b,
        };
        if !same {
            return false;
        }
    }
    true
}
