//! A client can send any value of the type. `./dev test` also runs this in debug, where an overflow panics.

use crate::*;

/// Any order, whose parts are as likely to be extreme as real.
fn any_order(game: &Match, seat: u16, rolls: &mut Rolls) -> Order {
    let (world, side) = (game.world(), game.world().tiles.width() as i32);
    let number = |rolls: &mut Rolls, most: i32| match rolls.below(8) {
        0 => *rolls.pick(&[i32::MIN, i32::MIN + 1, -1, 0, most, i32::MAX - 1, i32::MAX]).unwrap(),
        _ => rolls.between(0, most),
    };
    let point = |rolls: &mut Rolls| {
        let most = (side * i32::from(world.balance.tile)) << 16;
        Vec2::new(Fix32::from_bits(number(rolls, most)), Fix32::from_bits(number(rolls, most)))
    };
    fn id<R>(rolls: &mut Rolls, ids: &[Id<R>]) -> Id<R> {
        let wild = Id::from_bits(rolls.word() >> rolls.below(64));
        rolls.pick(ids).copied().filter(|_| rolls.chance(7, 8)).unwrap_or(wild)
    }
    let own = game.units(seat, |_| true);
    let who = match rolls.below(6) {
        0 => Group::Army,
        1 => Group::Area(point(rolls), point(rolls)),
        _ => Group::Units((0..rolls.below(6)).map(|_| id(rolls, &own)).collect()),
    };
    let (building, to) = (id(rolls, world.buildings.ids()), point(rolls));
    let plan = Plan {
        kind: *rolls.pick(&Structure::ALL).unwrap(),
        corner: Cell::new(number(rolls, side), number(rolls, side)),
    };
    match rolls.below(12) {
        0 => Order::Move { who, to },
        1 => Order::AttackMove { who, to },
        2 => Order::Attack { who, target: id(rolls, world.units.ids()) },
        3 => Order::Raze { who, building },
        4 => Order::Stop { who },
        5 => Order::Gather { who, at: to },
        6 => Order::Build { who, plan },
        7 => Order::Repair { who, building },
        8 => Order::Train { building, kind: *rolls.pick(&Kind::ALL).unwrap() },
        9 => Order::Cancel { building, index: number(rolls, 1) as u8 },
        10 => Order::Rally { building, to },
        _ => Order::Demolish { building },
    }
}

#[test]
fn any_order_is_obeyed_or_refused_and_a_refused_one_changes_nothing() {
    let pack = "gold = 100000\nwood = 100000\nhall.hp = 100000\nbarracks.work = 1\nhouse.size = 5\ntower.size = 1";
    let [mut all, mut obeyed] = [(); 2].map(|()| Match::with_pack(30, pack).unwrap().with_ai(1..2));
    let (mut rolls, mut sorts) = (Dice::new(1, 1, "orders").of(0), std::collections::BTreeSet::new());
    for turn in 0..800 {
        for seat in [0, 0, 0, 1] {
            let order = any_order(&all, seat, &mut rolls);
            if all.order(seat, order.clone()).is_ok() {
                sorts.insert(order.to_bytes()[0]);
                obeyed.order(seat, order).unwrap();
            }
        }
        assert_eq!(all.next_print(), obeyed.next_print(), "turn {turn}");
        all.assert_sound();
    }
    assert_eq!(sorts.len(), 12, "every sort of order was obeyed: {sorts:?}");
}
