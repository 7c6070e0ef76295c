//! A game with a map, a grid of several pieces, and rows of awkward types, for testing what pages read.

use phalanx_core::*;

#[derive(Clone, Copy, Portable)]
enum Label {
    Blank,
    Price(Fix64, Option<Option<u8>>),
}

#[derive(Row)]
struct Jar {
    label: Label,
}

/// Things that commands put away.
#[derive(World)]
pub struct Shelves {
    jars: Table<Jar>,
    floor: Grid<u16>,
    boxes: Map<u32, String>,
}

/// What a seat can do.
#[derive(Portable)]
pub enum Chore {
    /// Fills a box, or empties it.
    Pack(u32, Option<String>),
    /// Sets a cell of the floor to 0.
    Sweep(Cell),
}

impl Game for Shelves {
    const NAME: &str = "shelves";
    type Command = Chore;
    type Event = ();

    fn start(_: &Setup) -> Result<Self, SetupError> {
        let prices = [None, Some(None), Some(Some(7))].map(|mark| Label::Price(Fix64::ratio(-3, 2), mark));
        Ok(Self {
            jars: [Label::Blank].into_iter().chain(prices).map(|label| Jar { label }).collect(),
            floor: Grid::from_fn(100, 50, |_| 1),
            boxes: (0..2000).map(|key| (key, "dust".into())).collect(),
        })
    }

    fn command(&mut self, _: Seat, chore: Chore, _: &mut Turn) -> Result<(), Refusal> {
        match chore {
            Chore::Pack(key, Some(thing)) => _ = self.boxes.insert(key, thing),
            Chore::Pack(key, None) => _ = self.boxes.remove(&key),
            Chore::Sweep(cell) => *self.floor.get_mut(cell).ok_or("that is off the floor")? = 0,
        }
        Ok(())
    }

    fn step(&mut self, _: &mut Turn) {}
}

export_game!(Shelves);
