//! The day of every army: battle, march or siege. Armies are few and act on each other, so this is no pass.

use phalanx_core::*;

use crate::{
    Event, Pair, Realms,
    numbers::{part, soldiers},
};

impl Realms {
    pub(crate) fn campaign(&mut self, turn: &mut Turn<Event>) {
        let losses = self.battles(&turn.dice("battle"));
        for (row, loss) in losses.into_iter().enumerate() {
            let army = self.armies.at(row);
            if let Some(loss) = loss {
                self.armies.soldiers[row] = army.soldiers.saturating_sub(loss);
                if loss >= army.soldiers {
                    turn.emit(Event::ArmyDestroyed(army.owner, army.at));
                }
            } else if army.at != army.goal {
                self.march(row);
            } else {
                self.besiege(row, turn);
            }
            if self.armies.soldiers[row] == 0 || !self.lives(army.owner) {
                self.armies.despawn(self.armies.ids()[row]);
                self.countries.armies[army.owner.into()] -= 1;
            }
        }
    }

    /// What each army loses today, if it is in a battle. All strike at once, each at the first enemy beside it.
    fn battles(&self, dice: &Dice) -> Vec<Option<u32>> {
        let armies = &self.armies;
        let mut fielded: Vec<_> = (0..armies.len()).filter(|&row| armies.soldiers[row] > 0).collect();
        fielded.sort_by_key(|&row| armies.at[row]);
        let mut losses = vec![None; armies.len()];
        for field in fielded.chunk_by(|&a, &b| armies.at[a] == armies.at[b]) {
            for &row in field {
                if let Some(&foe) = field.iter().find(|&&foe| self.at_war(armies.owner[row], armies.owner[foe])) {
                    let luck = dice.of(armies.ids()[row]).fraction() * 2;
                    let kills = soldiers(part(armies.soldiers[row].into(), self.numbers.lethality * luck) + 1);
                    losses[foe] = Some(kills.saturating_add(losses[foe].unwrap_or(0)));
                    losses[row].get_or_insert(0);
                }
            }
        }
        losses
    }

    /// Counts a day of an army's task, and returns whether that finished it.
    fn toil(&mut self, row: usize, days: u32) -> bool {
        let roughness = self.locations.roughness[self.armies.at[row] as usize];
        let done = self.armies.days[row] + 1 >= days.saturating_add(roughness.into());
        self.armies.days[row] = if done { 0 } else { self.armies.days[row] + 1 };
        done
    }

    fn march(&mut self, row: usize) {
        if self.toil(row, self.numbers.march_days) {
            self.armies.at[row] = self.atlas().towards(self.armies.at[row], self.armies.goal[row]);
        }
    }

    fn besiege(&mut self, row: usize, turn: &mut Turn<Event>) {
        let army = self.armies.at(row);
        let (site, defender) = (army.at as usize, self.locations.owner[army.at as usize]);
        if !self.at_war(army.owner, defender) || u64::from(army.soldiers) <= self.garrison(army.at) {
            self.armies.days[row] = 0;
        } else if self.toil(row, self.numbers.siege_days) {
            self.wars.entry(Pair::of(army.owner, defender)).and_modify(|war| war.conquests += 1);
            self.locations.ruin[site] = self.numbers.ruin;
            self.counters.conquests += 1;
            turn.emit(Event::Conquered(army.owner, army.at));
            self.hand_over(army.at, army.owner, turn);
        }
    }
}
