//! One location's figures, for a page that does not want every location's in each frame.

use phalanx_core::{Fix32, Portable};

use crate::{CountryId, Location, LocationId, Realms, numbers::part};

/// The answer to the query `site`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Portable)]
pub struct Site {
    /// Who ruled it at the start.
    pub homeland: CountryId,
    /// Its people, at its last review.
    pub people: u64,
    /// Their average mood.
    pub mood: Fix32,
    /// This year's harvest, around 1.
    pub harvest: Fix32,
    /// A siege needs more soldiers than this.
    pub garrison: u64,
}

impl Realms {
    pub(crate) fn site(&self, location: LocationId) -> Option<Site> {
        self.atlas().contains(location).then(|| {
            let Location { homeland, people, mood, harvest, .. } = self.locations.at(location as usize);
            Site { homeland, people, mood, harvest, garrison: self.garrison(location) }
        })
    }

    pub(crate) fn garrison(&self, location: LocationId) -> u64 {
        part(self.locations.people[location as usize], self.numbers.garrison)
    }
}
