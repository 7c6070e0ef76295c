//! A game's constants, as a script that its pages import.

use std::collections::BTreeSet;

use phalanx_core::{
    Fault, Portable, Simulation, json,
    schema::{Shape, Type},
};

/// A JavaScript module that exports each of the game's constants, if it has any.
pub fn constants_script(game: &mut dyn Simulation) -> Result<Option<String>, Fault> {
    match game.constants() {
        Ok(bytes) if !bytes.is_empty() => script(&bytes).map(Some).map_err(Fault::Host),
        Ok(_) | Err(Fault::Unsupported) => Ok(None),
        Err(fault) => Err(fault),
    }
}

fn script(bytes: &[u8]) -> Result<String, String> {
    let (types, values) = <(Vec<Type>, Vec<(String, Shape, Vec<u8>)>)>::from_bytes(bytes)
        .map_err(|error| format!("the game's constants are malformed: {error}"))?;
    let (mut text, mut names) = (String::from("// Written from the game's `Game::constants`.\n\n"), BTreeSet::new());
    for (name, shape, bytes) in &values {
        // No word that JavaScript reserves is of this form.
        let is_plain = name.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_'));
        if !is_plain || !name.starts_with(|first: char| first.is_ascii_uppercase()) {
            return Err(format!(
                "the constant {name:?} needs a name like MAX_SPEED: capitals, and then digits or `_` too"
            ));
        } else if !names.insert(name) {
            return Err(format!("the game has two constants named {name}"));
        }
        let value = json::decode(&types, shape, bytes).map_err(|error| format!("the constant {name}: {error}"))?;
        text += &format!("export const {name} = {value};\n");
    }
    Ok(text)
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use phalanx_core::{
        Constants, Engine, Fix32, Game, Portable, Refusal, Seat, Setup, SetupError, Simulation, Turn, Value, Vec2,
        World,
    };

    #[derive(Portable)]
    enum Plan {
        Pay { sum: u64, to: Seat },
    }

    thread_local! {
        static LIST: Cell<fn(&mut Constants)> = Cell::new(|_| {});
    }

    #[derive(World)]
    struct Sharing {
        nothing: Value<bool>,
    }

    impl Game for Sharing {
        const NAME: &str = "sharing";
        type Command = ();
        type Event = ();

        fn start(_: &Setup) -> Result<Self, SetupError> {
            Ok(Self { nothing: Value::new(false) })
        }

        fn command(&mut self, _: Seat, (): (), _: &mut Turn<()>) -> Result<(), Refusal> {
            Ok(())
        }

        fn constants(constants: &mut Constants) {
            LIST.get()(constants);
        }
    }

    fn script(list: fn(&mut Constants)) -> Result<Option<String>, String> {
        LIST.set(list);
        super::constants_script(&mut Engine::<Sharing>::new()).map_err(|fault| fault.to_string())
    }

    #[test]
    fn each_constant_is_exported_in_the_form_that_pages_get() {
        assert_eq!(script(|_| {}), Ok(None));
        let text = script(|all| {
            all.add("WILD", u8::MAX);
            all.add("TOP_SPEED_2", Fix32::ratio(-1, 4));
            all.add("CORNERS", [Vec2::int(1, 2)]);
            all.add("PLAN", Plan::Pay { sum: u64::MAX, to: Seat(3) });
            all.add("MOTTO", String::from("\"x\";\n"));
        });
        let lines = Vec::from_iter(text.unwrap().unwrap().lines().skip(2).map(String::from));
        let expected = [
            "export const WILD = 255;",
            "export const TOP_SPEED_2 = -0.25;",
            r#"export const CORNERS = [{"x":1.0,"y":2.0}];"#,
            r#"export const PLAN = {"Pay":{"sum":"18446744073709551615","to":3}};"#,
            r#"export const MOTTO = "\"x\";\n";"#,
        ];
        assert_eq!(lines, expected);
    }

    #[test]
    fn a_name_that_is_no_constants_or_comes_twice_is_refused() {
        let lists: [fn(&mut Constants); 4] =
            [|all| all.add("", 1), |all| all.add("class", 1), |all| all.add("2D", 1), |all| all.add("A = 1; B", 1)];
        for list in lists {
            assert!(script(list).unwrap_err().contains("needs a name like MAX_SPEED"));
        }
        let twice = script(|all| (0..2).for_each(|value| all.add("SIDE", value)));
        assert_eq!(twice, Err("the game has two constants named SIDE".into()));
    }

    #[test]
    fn an_answer_that_is_cut_short_is_refused() {
        LIST.set(|all| all.add("PLAN", Plan::Pay { sum: 300, to: Seat(3) }));
        let whole = Engine::<Sharing>::new().constants().unwrap();
        assert!(super::script(&whole).is_ok());
        assert!((1..whole.len()).all(|end| super::script(&whole[..end]).is_err()));
    }
}
