//! Runs the spansieve component under wasmtime. It is short, to be read as an example of embedding.
//!
//! Compile a [`Component`] once, make an [`Instance`] of it for each thread, and create a
//! [`Processor`] in that for each pipeline. After a trap, the instance is dead: make another.

#![forbid(unsafe_code)]

mod convert;

use std::cell::RefCell;
use std::path::Path;
use std::rc::Rc;

use anyhow::{Context, Result};
use spansieve::{Output, Report, Request};
use spansieve_cli::{ConfigProblem, Host, HostOptions, Running};
use wasmtime::component::{Linker, ResourceAny};
use wasmtime::{Engine, ResourceLimiter, Store};

use self::bindings::exports::spansieve::processor::pipeline as wit;
pub use self::bindings::exports::spansieve::processor::trace_context::{InvalidHeader, Traceparent};

mod bindings {
    // Borrowing lets a payload be copied once, straight into the guest.
    wasmtime::component::bindgen!({ path: "../wit", ownership: Borrowing { duplicate_if_necessary: true } });
}

/// `spansieve.wasm`, compiled to machine code.
pub struct Component(wasmtime::component::Component);

impl Component {
    pub fn load(path: &Path, config: &wasmtime::Config) -> Result<Self> {
        let mut config = config.clone();
        // In a debug build, Cranelift would take minutes over the module. Winch compiles it in one pass.
        if cfg!(debug_assertions) {
            config.strategy(wasmtime::Strategy::Winch);
        }
        let compiled = wasmtime::component::Component::from_file(&Engine::new(&config)?, path);
        let name = || format!("cannot load the component {}", path.display());
        Ok(Self(compiled.map_err(anyhow::Error::from).with_context(name)?))
    }

    pub fn instantiate(&self) -> Result<Instance> {
        let mut store = Store::new(self.0.engine(), MemoryGauge::default());
        store.limiter(|gauge| gauge);
        // The linker stays empty: the component imports nothing.
        let exports = bindings::Spansieve::instantiate(&mut store, &self.0, &Linker::new(self.0.engine()))?;
        Ok(Instance { exports: Rc::new(exports), store: Rc::new(store.into()) })
    }
}

/// One Wasm memory, which its clones and its processors share.
#[derive(Clone)]
pub struct Instance {
    exports: Rc<bindings::Spansieve>,
    store: Rc<RefCell<Store<MemoryGauge>>>,
}

impl Instance {
    /// Wasm memory never shrinks, so this is also its peak.
    pub fn memory_bytes(&self) -> usize {
        self.store.borrow().data().bytes
    }

    pub fn validate_traceparent(&self, header: &str) -> Result<Result<Traceparent, InvalidHeader>> {
        let trace_context = self.exports.spansieve_processor_trace_context();
        Ok(trace_context.call_validate(&mut *self.store.borrow_mut(), header)?)
    }

    pub fn child_traceparent(&self, header: &str, seed: u64) -> Result<Result<String, InvalidHeader>> {
        let trace_context = self.exports.spansieve_processor_trace_context();
        Ok(trace_context.call_child(&mut *self.store.borrow_mut(), header, seed)?)
    }

    fn call<T>(
        &self,
        function: impl FnOnce(&wit::Guest, &mut Store<MemoryGauge>) -> wasmtime::Result<T>,
    ) -> Result<T> {
        Ok(function(self.exports.spansieve_processor_pipeline(), &mut self.store.borrow_mut())?)
    }

    /// Calls `function` with an `options` resource that lives as long as the call.
    fn call_with_options<T>(
        &self,
        settings: &HostOptions,
        function: impl FnOnce(&wit::Guest, &mut Store<MemoryGauge>, ResourceAny) -> wasmtime::Result<T>,
    ) -> Result<T> {
        self.call(|guest, store| {
            let setters = guest.options();
            let options = setters.call_constructor(&mut *store, settings.seed)?;
            for (name, value) in &settings.env {
                setters.call_set_env(&mut *store, options, name, value)?;
            }
            for name in &settings.pipelines {
                setters.call_select_pipeline(&mut *store, options, name)?;
            }
            for (name, contents) in &settings.files {
                setters.call_set_file(&mut *store, options, name, contents)?;
            }
            if let Some(encoding) = settings.output_encoding {
                setters.call_set_output_encoding(&mut *store, options, encoding.into())?;
            }
            let result = function(guest, store, options)?;
            options.resource_drop(store)?;
            Ok(result)
        })
    }
}

impl Host for Instance {
    type Pipeline = Processor;

    fn named_files(
        &mut self,
        config: &str,
        settings: &HostOptions,
    ) -> Result<Result<Vec<String>, ConfigProblem>> {
        let names = self.call_with_options(settings, |guest, store, options| {
            guest.call_named_files(store, config, options)
        })?;
        Ok(names.map_err(ConfigProblem::from))
    }

    fn create(&mut self, config: &str, settings: &HostOptions) -> Result<Result<Processor, ConfigProblem>> {
        let created = self
            .call_with_options(settings, |guest, store, options| guest.call_create(store, config, options))?;
        Ok(created
            .map(|resource| Processor { instance: self.clone(), resource })
            .map_err(ConfigProblem::from))
    }
}

/// A pipeline inside an [`Instance`]. It replays, so it passes no time; a live host passes its clock.
pub struct Processor {
    instance: Instance,
    resource: ResourceAny,
}

impl Running for Processor {
    fn process(&mut self, request: &Request) -> Result<Result<Output, String>> {
        let output = (self.instance).call(|guest, store| {
            guest.processor().call_process(store, self.resource, request.into(), None)
        })?;
        Ok(output.map(Output::from).map_err(|error| error.message))
    }

    fn tick(&mut self) -> Result<Output> {
        Ok(self.instance.call(|guest, store| guest.processor().call_tick(store, self.resource, None))?.into())
    }

    fn drain(&mut self) -> Result<Output> {
        Ok(self
            .instance
            .call(|guest, store| guest.processor().call_drain(store, self.resource, None))?
            .into())
    }

    fn report(&mut self) -> Result<Report> {
        Ok(self.instance.call(|guest, store| guest.processor().call_report(store, self.resource))?.into())
    }
}

impl Drop for Processor {
    fn drop(&mut self) {
        // This fails only in a dead instance, whose memory goes as a whole.
        let _ = self.instance.call(|_, store| self.resource.resource_drop(store));
    }
}

/// Notes the size of the memory, which a component does not export. It limits nothing.
#[derive(Default)]
struct MemoryGauge {
    bytes: usize,
}

impl ResourceLimiter for MemoryGauge {
    fn memory_growing(&mut self, _: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        self.bytes = desired;
        Ok(true)
    }

    fn table_growing(&mut self, _: usize, _: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        Ok(true)
    }
}
