//! Any bytes as a config file. One that loads is also run.

#![no_main]

use spansieve::{Options, Pipeline, files};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let config = files::config_text(bytes);
    let _ = Pipeline::named_files(&config, &Options::new(1));
    let _ = spansieve::check(&config, &Options::new(1)).map(spansieve::Check::finish);
    spansieve_fuzz::replay::samples(&config);
});
