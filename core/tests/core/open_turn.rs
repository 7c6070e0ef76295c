//! Reading a turn that is still open, as a page does in a pause.

use phalanx_core::{limits::MAP_PIECES, *};

#[derive(Row)]
struct Town {
    tax: u8,
}

#[derive(World)]
struct Land {
    towns: Table<Town>,
    motto: Value<String>,
    laws: Map<u8, u8>,
}

impl Game for Land {
    const NAME: &str = "land";
    type Command = u8;
    type Event = ();

    fn start(_: &Setup) -> Result<Self, SetupError> {
        let towns = [Town { tax: 1 }].into_iter().collect();
        Ok(Self { towns, motto: Value::default(), laws: [(1, 1), (2, 2)].into_iter().collect() })
    }

    fn command(&mut self, _: Seat, tax: u8, _: &mut Turn) -> Result<(), Refusal> {
        self.towns.tax[0] = tax;
        self.towns.spawn(Town { tax: 0 });
        self.motto.push('!');
        self.laws.remove(&1);
        [3, 4].into_iter().for_each(|law| _ = self.laws.insert(law, tax));
        Ok(())
    }

    fn step(&mut self, _: &mut Turn) {}
}

#[test]
fn pieces_show_the_commands_so_far_with_or_without_checkpoints() {
    for turns in [0, 1] {
        let mut game = Engine::<Land>::new();
        game.start(&Setup::new(1, 1)).unwrap();
        game.keep_checkpoints(Retention::turns(turns)).unwrap();
        let id = |part, column, index| PieceId { part, column, index };
        assert_eq!(game.piece(1, id(1, 1, 0)), Err(Fault::NotRetained(1)));

        game.command(Seat(0), &[9]).unwrap();
        assert_eq!(game.piece(1, id(1, 1, 0)), Ok(vec![9]));
        assert_eq!(game.piece(1, id(2, 0, 0)), Ok(String::from("!").to_bytes()));
        let mut laws: Vec<_> = (0..MAP_PIECES as u32).map(|index| game.piece(1, id(3, 0, index)).unwrap()).collect();
        laws.retain(|piece| !piece.is_empty());
        laws.sort();
        assert_eq!(laws, [[2, 2], [3, 9], [4, 9]]);
        assert_eq!([1, 3].map(|part| game.branch(1, Node::Part(part)).unwrap().head[0]), [1, 3]);
        assert_eq!(game.print(1), Err(Fault::NotRetained(1)));
    }
}
