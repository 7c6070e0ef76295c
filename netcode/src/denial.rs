//! Why a room sends a client away for good.

use phalanx_core::{
    DecodeError, Portable, Reader,
    schema::{Registry, Shape},
};

/// A final refusal: its kind for programs, and its reason for people.
#[derive(Clone, Debug, PartialEq, Eq, Portable, thiserror::Error)]
#[error("{}", reason.replace(char::is_control, " "))]
#[non_exhaustive]
pub struct Denial {
    /// What sort of refusal it is.
    pub kind: DenialKind,
    /// The same in words.
    pub reason: String,
}

impl Denial {
    /// A refusal of this kind.
    pub fn new(kind: DenialKind, reason: impl Into<String>) -> Self {
        Self { kind, reason: reason.into() }
    }
}

impl From<String> for Denial {
    fn from(reason: String) -> Self {
        Self::new(DenialKind::Other, reason)
    }
}

impl From<&str> for Denial {
    fn from(reason: &str) -> Self {
        Self::new(DenialKind::Other, reason)
    }
}

macro_rules! kinds {
    ($($(#[$doc:meta])* $kind:ident $name:literal,)*) => {
        /// The sorts of [`Denial`]. One that a later relay adds reads as [`Other`](Self::Other).
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum DenialKind {
            $($(#[$doc])* $kind,)*
        }

        impl DenialKind {
            const ALL: &[Self] = &[$(Self::$kind),*];

            /// Its name in pages, logs and metrics, such as `wrong-password`.
            pub fn name(self) -> &'static str {
                [$($name),*][self as usize]
            }
        }
    };
}

kinds! {
    /// Anything else, such as a message that breaks the protocol.
    Other "other",
    /// There is no such room.
    NoRoom "no-room",
    /// The room has a password, and none was given.
    PasswordNeeded "password-needed",
    /// The password of the room or of the seat is wrong.
    WrongPassword "wrong-password",
    /// A ticket is missing, or does not hold.
    Ticket "ticket",
    /// No seat is free.
    Full "full",
    /// The room has another game, version or list of packs.
    OtherGame "other-game",
    /// Another client has taken this one's seat.
    Replaced "replaced",
    /// The host or the relay's operator removed this player.
    Removed "removed",
    /// The client needed too many repairs.
    Diverging "diverging",
    /// Something is over one of the relay's limits.
    Limit "limit",
    /// The room admits only thin clients.
    ThinOnly "thin-only",
    /// A thin client needs a referee, and the room has none.
    NoReferee "no-referee",
    /// The relay's operator closed the room.
    Closed "closed",
}

impl Portable for DenialKind {
    fn shape(_: &mut Registry) -> Shape {
        Shape::U32
    }

    fn encode(&self, out: &mut Vec<u8>) {
        (*self as u32).encode(out);
    }

    fn decode(input: &mut Reader<'_>) -> Result<Self, DecodeError> {
        input.read::<u32>().map(|number| Self::ALL.get(number as usize).copied().unwrap_or(Self::Other))
    }
}
