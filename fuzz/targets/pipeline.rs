//! Any bytes as a file, through configs that between them use every processor.

#![no_main]

use spansieve::{Options, Pipeline, files};

const CONFIGS: [&str; 3] = [
    include_str!("../seeds/config/editing.yaml"),
    include_str!("../seeds/config/genai.yaml"),
    include_str!("../seeds/config/sampling.yaml"),
];

libfuzzer_sys::fuzz_target!(
    init: for config in CONFIGS {
        Pipeline::new(config, &Options::new(1)).unwrap_or_else(|error| panic!("{error}"));
    },
    |file: &[u8]| {
        let records: Vec<_> = files::read([(String::new(), file)]).flatten().map(|record| record.request).collect();
        if !records.is_empty() {
            // The second round brings late spans, repeated calls and a point for each delta.
            let twice = records.iter().chain(&records);
            let requests = twice.map(|request| (request.signal, request.encoding, request.payload.as_slice()));
            spansieve_fuzz::replay::requests(CONFIGS[file.len() % CONFIGS.len()], requests);
        }
    }
);
