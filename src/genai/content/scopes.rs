//! Remembers which scopes of which services have sent items about a model.

use bstr::ByteSlice;
use hashlink::LruCache;

use super::vocabulary::{WordList, words_of};
use crate::hash::{RandomState, Seed};

/// Past this many scopes and libraries, the one that has been silent longest is forgotten.
const CAPACITY: usize = 16_384;

/// A library's name has no more words.
const MAX_WORDS: usize = 4;

pub struct ModelScopes {
    hasher: RandomState,
    seen: LruCache<u64, (), RandomState>,
}

#[derive(Hash)]
enum RecentNames<'t> {
    Scope(&'t [u8]),
    Library(&'t [u8]),
}

impl ModelScopes {
    pub fn new(seed: Seed) -> Self {
        Self { hasher: seed.hasher(), seen: LruCache::with_hasher(CAPACITY, seed.hasher()) }
    }

    /// A scope without a name may be anyone's, and is not remembered.
    pub fn add(&mut self, service: &[u8], scope: &[u8]) {
        if scope.is_empty() {
            return;
        }
        self.seen.insert(self.hasher.hash_one((service, RecentNames::Scope(scope))), ());
        let mut parts = scope.split(|byte| b"./:".contains(byte));
        if let Some(library) = parts.find_map(|part| names_in(part).last()) {
            self.seen.insert(self.hasher.hash_one((service, RecentNames::Library(&library))), ());
        }
    }

    pub fn has(&mut self, service: &[u8], scope: &[u8]) -> bool {
        self.seen.get(&self.hasher.hash_one((service, RecentNames::Scope(scope)))).is_some()
    }

    /// Whether a logger belongs to a library that one of the service's model scopes names, as
    /// `langchain_core.tools` does for `openinference.instrumentation.langchain`.
    pub fn has_library_of(&mut self, service: &[u8], logger: &[u8]) -> bool {
        let mut hashes =
            names_in(logger).map(|name| self.hasher.hash_one((service, RecentNames::Library(&name))));
        hashes.any(|hash| self.seen.get(&hash).is_some())
    }
}

/// The first word that is no vendor's, the first two, and so on, each in lower case and written together.
/// `openai_v2` and `autogen-core` are named as their libraries are.
fn names_in(name: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    let is_edition = |text: &[u8]| {
        text == b"core" || text.trim_start_with(|own| own == 'v').iter().all(u8::is_ascii_digit)
    };
    let words = words_of(name).skip_while(|word| word.is_on(WordList::Vendor));
    words.filter(move |word| !is_edition(word.text)).take(MAX_WORDS).scan(Vec::new(), |joined, word| {
        joined.extend(word.text.to_ascii_lowercase());
        Some(joined.clone())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scope_names_its_library_and_no_vendor() {
        for (scope, own, other) in [
            ("openinference.instrumentation.agno", "agno", "openinference"),
            ("opentelemetry.instrumentation.openai_v2", "openai._base_client", "opentelemetry.sdk"),
            ("@arizeai/openinference-instrumentation-langchain", "langchain_core.tools", "lang"),
            ("com.anthropic.sdk.python", "anthropic._base_client", "com.acme.shop"),
            ("acme_agents.tracing", "acme.agents.runner", "acme_shop"),
            ("Microsoft.SemanticKernel.Diagnostics", "semantic_kernel.kernel", "Microsoft.AspNetCore"),
        ] {
            let mut scopes = ModelScopes::new(Seed(1));
            scopes.add(b"shop", scope.as_bytes());
            assert!(scopes.has_library_of(b"shop", own.as_bytes()), "{own}");
            assert!(!scopes.has_library_of(b"shop", other.as_bytes()), "{other}");
            assert!(!scopes.has_library_of(b"bank", own.as_bytes()));
        }
    }
}
