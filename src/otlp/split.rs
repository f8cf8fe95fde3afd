//! Encodes a batch as requests that a receiver with a size limit will take.

use std::mem::take;

use super::{Encoded, Groups, Item, Message};

/// The most that the tags and lengths around a resource group and a scope group can take.
const FRAMING_BYTES: usize = 12;

/// Repeating a resource larger than this beside every few items would multiply the output.
const HUGE_SHELL_BYTES: usize = 256 << 10;

pub fn encode<'a, T: Item<'a>>(
    mut groups: Groups<'a, T>,
    expected_bytes: usize,
    max_bytes: usize,
) -> Vec<Encoded> {
    groups.remove_empty_groups();
    if groups.resources.is_empty() {
        return Vec::new();
    }
    let whole = encode_whole(&groups, expected_bytes);
    if whole.bytes.len() <= max_bytes {
        return vec![whole];
    }
    drop(whole);
    split(groups, max_bytes)
}

fn encode_whole<'a, T: Item<'a>>(groups: &Groups<'a, T>, expected_bytes: usize) -> Encoded {
    let mut bytes = Vec::with_capacity(expected_bytes);
    groups.encode(&mut bytes);
    Encoded { bytes, count: groups.count() }
}

fn split<'a, T: Item<'a>>(mut groups: Groups<'a, T>, max_bytes: usize) -> Vec<Encoded> {
    let mut requests = Vec::new();
    let mut scratch = Vec::new();
    let resources = take(&mut groups.resources);
    // From here on `groups` is the request being filled. The first one keeps any unknown fields.
    let mut size = measure(&groups, &mut scratch);
    for mut resource in resources {
        let scopes = take(&mut resource.scopes);
        let resource_size = measure(&resource, &mut scratch) + FRAMING_BYTES;
        let mut resource_open = false;
        for mut scope in scopes {
            let items = take(&mut scope.items);
            let scope_size = measure(&scope, &mut scratch) + FRAMING_BYTES;
            let shell_size = resource_size + scope_size;
            let limit = if shell_size > HUGE_SHELL_BYTES { max_bytes.max(2 * shell_size) } else { max_bytes };
            let mut scope_open = false;
            for item in items {
                let item_size = measure(&item, &mut scratch);
                let added = |resource_open: bool, scope_open: bool| {
                    item_size
                        + usize::from(!resource_open) * resource_size
                        + usize::from(!scope_open) * scope_size
                };
                if size + added(resource_open, scope_open) > limit && !groups.resources.is_empty() {
                    requests.push(encode_whole(&take(&mut groups), take(&mut size)));
                    (resource_open, scope_open) = (false, false);
                }
                size += added(resource_open, scope_open);
                let scopes = match groups.resources.last_mut() {
                    Some(open) if resource_open => &mut open.scopes,
                    _ => &mut groups.resources.push_mut(resource.shell()).scopes,
                };
                match scopes.last_mut() {
                    Some(open) if scope_open => open.items.push(item),
                    _ => scopes.push_mut(scope.shell()).items.push(item),
                }
                (resource_open, scope_open) = (true, true);
            }
        }
    }
    requests.push(encode_whole(&groups, size));
    requests
}

fn measure<'a>(message: &impl Message<'a>, scratch: &mut Vec<u8>) -> usize {
    scratch.clear();
    message.put(1, scratch);
    scratch.len()
}
