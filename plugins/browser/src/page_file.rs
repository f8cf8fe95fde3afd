//! A file of the page, read piece by piece, so that its text is never held whole.

use std::io::{self, Cursor, Read};

use wasm_bindgen::prelude::*;

/// Each read is a round trip to the browser's own process, and one step of the progress bar.
const CHUNK_BYTES: f64 = 4e6;

#[wasm_bindgen(typescript_custom_section)]
const PAGE_FILE: &str =
    "export interface PageFile { name: string; read(offset: number, length: number): Uint8Array }";

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(typescript_type = "PageFile")]
    pub type PageFile;

    #[wasm_bindgen(method, getter)]
    pub fn name(this: &PageFile) -> String;

    /// Empty at the end of the file.
    #[wasm_bindgen(method, catch)]
    fn read(this: &PageFile, offset: f64, length: f64) -> Result<Vec<u8>, JsValue>;
}

pub struct PageFileReader {
    file: PageFile,
    offset: f64,
    chunk: Cursor<Vec<u8>>,
}

impl PageFileReader {
    pub fn new(file: PageFile) -> Self {
        Self { file, offset: 0.0, chunk: Cursor::default() }
    }
}

impl Read for PageFileReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.chunk.position() == self.chunk.get_ref().len() as u64 {
            let unreadable = |_| io::Error::other("the browser cannot read it");
            let chunk = self.file.read(self.offset, CHUNK_BYTES).map_err(unreadable)?;
            self.offset += chunk.len() as f64;
            self.chunk = Cursor::new(chunk);
        }
        self.chunk.read(buffer)
    }
}
