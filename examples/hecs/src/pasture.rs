//! The simulation itself. It is deterministic already: it has whole numbers only, and no result depends on the order
//! in which hecs visits entities, which a load changes.

use serde::{Deserialize, Serialize};

/// The pasture's width and height.
pub const SIDE: i32 = 256;
const SHEEP_EACH: u32 = 50;

/// Where a sheep is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place(pub i32, pub i32);

/// A call to come to a place. A sheep that heard one has it as a component until it arrives.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Whistle(pub Place);

/// What tells a sheep from the others on every machine, as a `hecs::Entity` does not.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Tag {
    /// Whose it is.
    pub shepherd: u16,
    /// Its number in that flock.
    pub number: u32,
}

/// All of one sheep.
pub type Sheep = (Tag, Place, Option<Whistle>);

/// The world.
pub struct Pasture(hecs::World);

impl Pasture {
    /// Scattered flocks.
    pub fn new(mut seed: u64, shepherds: u16) -> Self {
        let mut roll = || {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            (seed >> 56) as i32
        };
        let tags = (0..shepherds).flat_map(|shepherd| (0..SHEEP_EACH).map(move |number| Tag { shepherd, number }));
        Self::of(tags.map(|tag| (tag, Place(roll(), roll()), None)).collect())
    }

    /// A pasture with these sheep.
    pub fn of(sheep: Vec<Sheep>) -> Self {
        let mut world = hecs::World::new();
        for (tag, place, whistle) in sheep {
            match whistle {
                Some(whistle) => world.spawn((tag, place, whistle)),
                None => world.spawn((tag, place)),
            };
        }
        Self(world)
    }

    /// Every sheep, in the order of their tags.
    pub fn sheep(&self) -> Vec<Sheep> {
        let mut query = self.0.query::<(&Tag, &Place, Option<&Whistle>)>();
        let mut sheep = Vec::from_iter(query.iter().map(|(tag, place, whistle)| (*tag, *place, whistle.copied())));
        sheep.sort_by_key(|sheep| sheep.0);
        sheep
    }

    /// Calls a shepherd's flock.
    pub fn whistle(&mut self, shepherd: u16, whistle: Whistle) -> Result<(), &'static str> {
        let Place(x, y) = whistle.0;
        if !(0..SIDE).contains(&x) || !(0..SIDE).contains(&y) {
            return Err("that is beyond the fence");
        }
        let mut later = hecs::CommandBuffer::new();
        let flock = self.0.query_mut::<(hecs::Entity, &Tag)>().into_iter().filter(|(_, tag)| tag.shepherd == shepherd);
        flock.for_each(|(sheep, _)| later.insert_one(sheep, whistle));
        later.run_on(&mut self.0);
        Ok(())
    }

    /// Moves each sheep that was called by one step.
    pub fn tick(&mut self) {
        let mut later = hecs::CommandBuffer::new();
        for (sheep, place, Whistle(goal)) in self.0.query_mut::<(hecs::Entity, &mut Place, &Whistle)>() {
            *place = Place(place.0 + goal.0.cmp(&place.0) as i32, place.1 + goal.1.cmp(&place.1) as i32);
            if place == goal {
                later.remove_one::<Whistle>(sheep);
            }
        }
        later.run_on(&mut self.0);
    }

    /// What a computer shepherd would do: call the flock to the mirror image of its first sheep's place.
    pub fn idea(&self, shepherd: u16) -> Option<Whistle> {
        let (_, Place(x, y), _) = self.sheep().into_iter().find(|(tag, ..)| tag.shepherd == shepherd)?;
        Some(Whistle(Place(y, (SIDE - 1).saturating_sub(x))))
    }
}
