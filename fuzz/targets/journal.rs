//! Any bytes as a stored journal: records, each after its key in 8 bytes and its length in 4, big-endian.

#![no_main]

use std::collections::BTreeMap;

use spansieve::{Options, Pipeline};
use twox_hash::XxHash64;

const CONFIGS: [&str; 3] = [
    "processors: {genai: , genai_cost: , genai_metrics: {dimensions: [tenant.id]}, tail_sampling: {policies: [
       {name: loops, type: tool_loop}, {name: some, type: probabilistic, probabilistic: {sampling_percentage: 50}}]}}",
    "processors: {tail_sampling/other: {num_traces: 1, policies: [{name: all, type: always_sample}]}}",
    "",
];

/// A head may list millions of keys, which are only slow to try.
const MAX_ROUNDS: usize = 100;

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let config = CONFIGS[file.len() % CONFIGS.len()];
    let mut disk = records(file);
    // The second run reads what the first has made of the journal.
    for _ in 0..2 {
        let mut pipeline = Pipeline::new(config, Options::new(1).set_journal(true)).unwrap();
        if !(0..MAX_ROUNDS).any(|_| sync(&mut pipeline, &mut disk)) {
            return;
        }
        while pipeline.drain(None).more {}
        spansieve_fuzz::replay::assert_balanced(&pipeline.report(), true);
        sync(&mut pipeline, &mut disk);
    }
});

/// Says whether the pipeline has all that it wants.
fn sync(pipeline: &mut Pipeline, disk: &mut BTreeMap<u64, Vec<u8>>) -> bool {
    let Ok(changes) = pipeline.sync_journal(0) else { return false };
    disk.extend(changes.writes);
    disk.retain(|key, _| !changes.deletes.contains(key));
    for (key, bytes) in changes.reads.iter().filter_map(|key| disk.get_key_value(key)) {
        pipeline.load_record(*key, bytes);
    }
    changes.reads.is_empty()
}

/// Corrects each checksum, or no mutation would get past it.
fn records(mut file: &[u8]) -> BTreeMap<u64, Vec<u8>> {
    let mut disk = BTreeMap::new();
    while let Some((key, rest)) = file.split_first_chunk()
        && let Some((length, rest)) = rest.split_first_chunk()
    {
        let (key, mut record) = (u64::from_be_bytes(*key), Vec::new());
        let (bytes, rest) = rest.split_at(rest.len().min(u32::from_be_bytes(*length) as usize));
        record.extend_from_slice(bytes);
        if let Some((covered, checksum)) = record.split_last_chunk_mut() {
            *checksum = XxHash64::oneshot(key, covered).to_le_bytes();
        }
        disk.insert(key, record);
        file = rest;
    }
    disk
}
