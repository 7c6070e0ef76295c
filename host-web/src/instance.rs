//! A game's module, run by the browser.

use js_sys::{Function, Object, Uint8Array, WebAssembly};
use phalanx_core::{
    Fault,
    abi::{self, Instance, Op, Reply},
};
use wasm_bindgen::{JsCast, JsValue};

use crate::js::{get, thrown};

pub(crate) struct BrowserInstance {
    module: WebAssembly::Module,
    memory: WebAssembly::Memory,
    input: Function,
    call: Function,
    output: Function,
    output_len: Function,
}

fn host_fault(what: &str, error: &JsValue) -> Fault {
    Fault::Host(format!("{what}: {}", thrown(error)))
}

/// Wasm's `i32` reaches JavaScript signed, so an address past 2 GiB is negative there.
fn unsigned(value: JsValue) -> u32 {
    value.as_f64().unwrap_or_default() as i32 as u32
}

impl BrowserInstance {
    pub fn new(bytes: &[u8]) -> Result<Self, Fault> {
        if !bytes.starts_with(b"\0asm") {
            return Err(Fault::Host("the game is no WebAssembly module".into()));
        }
        let module = WebAssembly::Module::new(&Uint8Array::from(bytes))
            .map_err(|error| host_fault("the module is not valid in this browser", &error))?;
        if let Some(import) = WebAssembly::Module::imports(&module).iter().next() {
            return Err(abi::refuse_import(&thrown(&get(&import, "module")), &thrown(&get(&import, "name"))));
        }
        Self::of(module)
    }

    fn of(module: WebAssembly::Module) -> Result<Self, Fault> {
        let trapped = |error: JsValue| host_fault("the module cannot start", &error);
        let exports = WebAssembly::Instance::new(&module, &Object::new()).map_err(trapped)?.exports();
        let function = |name| get(&exports, name).dyn_into::<Function>().map_err(|_| abi::missing_export(name));
        abi::check_version(unsigned(function("phalanx_abi_version")?.call0(&JsValue::NULL).map_err(trapped)?))?;
        Ok(Self {
            memory: get(&exports, "memory").dyn_into().map_err(|_| abi::missing_export("memory"))?,
            input: function("phalanx_input")?,
            call: function("phalanx_call")?,
            output: function("phalanx_output")?,
            output_len: function("phalanx_output_len")?,
            module,
        })
    }

    /// A view that is made anew each time, as growing the memory detaches the old ones.
    fn view(&self, at: u32, len: u32) -> Result<Uint8Array, JsValue> {
        let memory = Uint8Array::new(&self.memory.buffer());
        let end = at.checked_add(len).filter(|&end| end <= memory.length()).ok_or("an address is out of bounds")?;
        Ok(memory.subarray(at, end))
    }

    fn try_call(&self, op: Op, input: &[u8]) -> Result<Reply, JsValue> {
        let at = unsigned(self.input.call1(&JsValue::NULL, &(input.len() as u32).into())?);
        self.view(at, input.len() as u32)?.copy_from(input);
        let failed = unsigned(self.call.call1(&JsValue::NULL, &(op as u32).into())?) != 0;
        Ok(Reply { failed, bytes: self.read_output()? })
    }

    fn read_output(&self) -> Result<Vec<u8>, JsValue> {
        let (at, len) = (self.output.call0(&JsValue::NULL)?, self.output_len.call0(&JsValue::NULL)?);
        Ok(self.view(unsigned(at), unsigned(len))?.to_vec())
    }
}

impl Instance for BrowserInstance {
    fn call(&mut self, op: Op, input: &[u8]) -> Result<Reply, Fault> {
        self.try_call(op, input).map_err(|error| match self.read_output() {
            Ok(message) if !message.is_empty() => Fault::Panic(String::from_utf8_lossy(&message).into()),
            _ => host_fault("the game trapped, as when it runs out of stack or memory", &error),
        })
    }

    fn twin(&self) -> Result<Self, Fault> {
        Self::of(self.module.clone())
    }
}
