//! The core for the inspector page. Questions and answers cross as JSON, which JavaScript parses faster
//! than objects can be built call by call.

#![cfg(any(target_family = "wasm", clippy))]

mod page_file;

use spansieve::{Options, inspect};
use wasm_bindgen::prelude::*;

use self::page_file::{PageFile, PageFileReader};

#[wasm_bindgen]
pub struct Workbench(inspect::Workbench);

#[wasm_bindgen]
impl Workbench {
    #[wasm_bindgen(constructor)]
    pub fn new(seed: u64) -> Self {
        Self(inspect::Workbench::new(Options::new(seed)))
    }

    /// Reads the files, merged by time, and says what could not be read.
    pub fn read(&mut self, files: Vec<PageFile>) -> Result<Vec<u8>, JsError> {
        Ok(self.0.read(files.into_iter().map(|file| (file.name(), PageFileReader::new(file))).collect())?)
    }

    pub fn answer(&mut self, question: &str) -> Result<Vec<u8>, JsError> {
        Ok(self.0.answer(question.as_bytes())?)
    }
}
