//! The public price table, and how a span's names are found in it.

use std::time::{Duration, SystemTime};

use bstr::ByteSlice;
use genai_prices::{Calculator, PriceRequest, Usage, UsageKey};
use sha2::{Digest, Sha256};

use super::bill::{Tariff, Tokens};
use crate::Options;
use crate::config::{ConfigError, Node};
use crate::wording::{plain, quoted};

/// `Cargo.toml` pins this version.
const BUNDLED_VERSION: &str = "genai-prices 0.2.1";

/// What some libraries give as the provider, though they only call one.
const FRAMEWORKS: [&str; 7] =
    ["", "litellm", "langchain", "langgraph", "llamaindex", "llama_index", "crewai"];

pub struct PriceTable {
    own: Option<Calculator>,
    version: String,
    is_loaded: bool,
}

/// A model as the table knows it.
#[derive(Clone)]
pub struct Listing {
    provider: Option<String>,
    model: String,
}

impl PriceTable {
    /// The bundled table takes time and memory, so it waits for the first call that needs it. The user's
    /// own is read now, so that a mistake in it is found now.
    pub fn new(file: Option<&Node>, options: &Options) -> Result<Self, ConfigError> {
        let Some(file) = file else {
            return Ok(Self { own: None, version: BUNDLED_VERSION.to_owned(), is_loaded: false });
        };
        let name = file.text()?;
        let bytes = options.files.get(name).ok_or_else(|| {
            file.error(format_args!("the host did not supply {}; give the rates under prices", quoted(name)))
        })?;
        let own = Calculator::from_json(bytes).map_err(|error| {
            file.error(format_args!(
                "{} is not a genai-prices table: {}",
                quoted(name),
                plain(error.to_string())
            ))
        })?;
        let version = format!("{} sha256:{:.12}", plain(name), hex::encode(Sha256::digest(bytes)));
        Ok(Self { own: Some(own), version, is_loaded: true })
    }

    pub fn version(&self) -> &str {
        &self.version
    }

    pub fn is_own(&self) -> bool {
        self.own.is_some()
    }

    pub fn is_loaded(&self) -> bool {
        self.is_loaded
    }

    fn calculator(&self) -> &Calculator {
        self.own.as_ref().unwrap_or_else(|| Calculator::bundled())
    }

    pub fn find(&mut self, tariff: &Tariff<'_>) -> Option<Listing> {
        self.is_loaded = true;
        let provider = self.provider(tariff);
        let models = tariff.models.iter().filter(|model| !model.is_empty()).map(|model| model.to_str_lossy());
        let mut listings = models.flat_map(|model| {
            // Gateways put the provider first, as in `openai/gpt-4o`, and Google `models/`.
            let prefixed = model.split_once('/').map(|(prefix, model)| Listing {
                provider: provider.clone().or_else(|| Some(prefix.to_owned())),
                model: model.to_owned(),
            });
            [Listing { provider: provider.clone(), model: model.into_owned() }].into_iter().chain(prefixed)
        });
        listings.find(|listing| self.cost(listing, tariff, Tokens::default(), &[]).is_some())
    }

    /// None where only the model's name can tell.
    fn provider(&self, tariff: &Tariff<'_>) -> Option<String> {
        let name = tariff.provider.to_str_lossy().to_lowercase();
        let name = match name.as_str() {
            // OpenAI's client is also how most other providers are called.
            "openai" => self.provider_at(&tariff.server.to_str_lossy()).unwrap_or("openai"),
            "x_ai" => "x-ai",
            name if name.starts_with("gcp.") => "google",
            name if name.starts_with("azure") || name.starts_with("az.") => "azure",
            name if FRAMEWORKS.contains(&name) => return None,
            name => name,
        };
        Some(name.to_owned())
    }

    fn provider_at(&self, server: &str) -> Option<&str> {
        let url = if server.contains("://") { server.to_owned() } else { format!("https://{server}") };
        Some(self.calculator().find_provider(None, Some(&url)).ok()??.id())
    }

    /// None for a model that is not listed, and for counts that contradict each other.
    pub fn cost(
        &self,
        listing: &Listing,
        tariff: &Tariff<'_>,
        tokens: Tokens,
        details: &[(&'static str, u64)],
    ) -> Option<f64> {
        let counts = [
            ("input_tokens", tokens.input),
            ("cache_read_tokens", tokens.cache_read),
            ("cache_write_tokens", tokens.cache_write),
            ("output_tokens", tokens.output),
            ("output_reasoning_tokens", tokens.reasoning),
            // The table will not guess how much of the cached input was sound or pictures.
            ("cache_audio_read_tokens", 0),
            ("cache_image_read_tokens", 0),
        ];
        let mut usage = Usage::new();
        for &(name, count) in counts.iter().chain(details) {
            usage.insert(UsageKey::from_static(name), count as f64);
        }
        let time = SystemTime::UNIX_EPOCH.checked_add(Duration::from_nanos(tariff.time.0))?;
        let mut request = PriceRequest::new(&listing.model, &usage).with_timestamp(time);
        request.provider_id = listing.provider.as_deref();
        request.price_context.extend(match tariff.service_tier.to_str() {
            Ok("" | "standard") | Err(_) => None,
            Ok("batch") => Some(("processing", "batch")),
            Ok(tier) => Some(("service_tier", tier)),
        });
        Some(self.calculator().calculate(&request).ok()?.total_price)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_version_in_reports_is_the_pinned_one() {
        let pin = super::BUNDLED_VERSION.replace(' ', " = \"=");
        assert!(include_str!("../../../Cargo.toml").contains(&pin));
    }
}
