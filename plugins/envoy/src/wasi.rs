//! The two things that Envoy offers through WASI and not through proxy-wasm.

#[link(wasm_import_module = "wasi_snapshot_preview1")]
unsafe extern "C" {
    fn random_get(buffer: *mut u8, length: usize) -> i32;
    fn environ_sizes_get(count: *mut usize, bytes: *mut usize) -> i32;
    fn environ_get(entries: *mut *mut u8, buffer: *mut u8) -> i32;
}

const SUCCESS: i32 = 0;

pub fn seed() -> Option<u64> {
    let mut seed = [0; 8];
    // SAFETY: the host writes `length` bytes, which is all of `seed`.
    let status = unsafe { random_get(seed.as_mut_ptr(), seed.len()) };
    (status == SUCCESS).then(|| u64::from_le_bytes(seed))
}

/// What `vm_config.environment_variables` lets through.
pub fn environment() -> Option<Vec<(String, String)>> {
    let (mut count, mut bytes) = (0, 0);
    // SAFETY: the host writes one size to each pointer.
    if unsafe { environ_sizes_get(&raw mut count, &raw mut bytes) } != SUCCESS {
        return None;
    }
    let (mut entries, mut buffer) = (vec![std::ptr::null_mut(); count], vec![0; bytes]);
    // SAFETY: both have the sizes that the host has just asked for.
    if unsafe { environ_get(entries.as_mut_ptr(), buffer.as_mut_ptr()) } != SUCCESS {
        return None;
    }
    let text = String::from_utf8_lossy(&buffer);
    let pairs = text.split('\0').filter_map(|entry| entry.split_once('='));
    Some(pairs.map(|(name, value)| (name.to_owned(), value.to_owned())).collect())
}
