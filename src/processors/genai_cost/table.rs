//! The public price table, or the user's own in its format.

use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use bstr::ByteSlice;
use genai_prices::{Calculator, PriceRequest, Usage, UsageKey};
use sha2::{Digest, Sha256};

use super::bill::{Tariff, Tokens};
use super::seller::{Listing, Sellers};
use super::unpriced::Unpriced;
use crate::config::{ConfigError, Node};
use crate::report::Counters;
use crate::wording::{plain, quoted};
use crate::{Options, Timestamp, Warning};

// `scripts/update-prices` writes these files.
const BUNDLED_VERSION: &str = include_str!("data/version");
const BUNDLED_DATE: &str = include_str!("data/date");

/// It takes time and memory, so it waits for the first call that needs it.
static BUNDLED: LazyLock<Option<Calculator>> =
    LazyLock::new(|| Calculator::from_json(include_bytes!("data/prices.json")).ok());

/// In most months, some much-used model appears or changes its price.
const STALE_DAYS: u64 = 30;
const DAY: Duration = Duration::from_secs(24 * 60 * 60);

pub struct PriceTable {
    own: Option<Calculator>,
    version: String,
    /// When a call was last looked up in it.
    used_at: Option<Timestamp>,
}

impl PriceTable {
    /// The user's own table is read now, so that a mistake in it is found now.
    pub fn new(file: Option<&Node>, options: &Options) -> Result<Self, ConfigError> {
        let Some(file) = file else {
            return Ok(Self { own: None, version: BUNDLED_VERSION.to_owned(), used_at: None });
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
        Ok(Self { own: Some(own), version, used_at: None })
    }

    pub fn version(&self) -> &str {
        &self.version
    }

    pub fn is_own(&self) -> bool {
        self.own.is_some()
    }

    pub fn count(&self, counters: &mut Counters<'_>) {
        let date = if self.is_own() { "" } else { BUNDLED_DATE };
        let is_loaded = self.is_own() || self.used_at.is_some();
        counters.add("price_table_loaded", &[("version", &self.version), ("date", date)], is_loaded.into());
    }

    /// A note, if the bundled table has priced calls that are much newer than it is.
    pub fn staleness(&self) -> Option<Warning> {
        let used_at = system_time(self.used_at.filter(|_| !self.is_own())?)?;
        let made_at = humantime::parse_rfc3339(&format!("{BUNDLED_DATE}T00:00:00Z")).ok()?;
        let days = used_at.duration_since(made_at).ok()?.as_secs() / DAY.as_secs();
        (days > STALE_DAYS).then(|| {
            Warning::note(
                "prices_stale",
                BUNDLED_VERSION,
                format!("the list prices are {days} days older than these calls"),
            )
            .evidence(format_args!(
                "{BUNDLED_VERSION} is of {BUNDLED_DATE}, and lacks later models and changes of price"
            ))
            .help("upgrade spansieve, or give genai_cost a newer table with prices_file")
        })
    }

    fn calculator(&self) -> Option<&Calculator> {
        self.own.as_ref().or_else(|| BUNDLED.as_ref())
    }

    pub fn find(&mut self, tariff: &Tariff<'_>, now: Timestamp) -> Result<Listing, Unpriced> {
        self.used_at = Some(now);
        let table = self.calculator().ok_or(Unpriced::UnknownModel)?;
        Sellers { table, is_own: self.is_own() }.listing(tariff)
    }

    /// None for counts that contradict each other.
    pub fn cost(
        &self,
        listing: &Listing,
        tariff: &Tariff<'_>,
        tokens: Tokens,
        details: &[(&'static str, u64)],
    ) -> Option<f64> {
        // The table will not guess how much of the cached input was sound or pictures. Take the least it can be.
        let least_cached = |name| {
            let count = details.iter().find(|(own, _)| *own == name).map_or(0, |(_, count)| *count);
            count.saturating_sub(tokens.input.saturating_sub(tokens.cache_read)).min(tokens.cache_read)
        };
        let counts = [
            ("input_tokens", tokens.input),
            ("cache_read_tokens", tokens.cache_read),
            ("cache_write_tokens", tokens.cache_write),
            ("output_tokens", tokens.output),
            ("output_reasoning_tokens", tokens.reasoning),
            ("cache_audio_read_tokens", least_cached("input_audio_tokens")),
            ("cache_image_read_tokens", least_cached("input_image_tokens")),
        ];
        let mut usage = Usage::new();
        for &(name, count) in counts.iter().chain(details) {
            usage.insert(UsageKey::from_static(name), count as f64);
        }
        let mut request = PriceRequest::new(&listing.model, &usage)
            .with_provider_id(&listing.seller)
            .with_timestamp(system_time(tariff.time)?);
        request.price_context.extend(match tariff.service_tier.to_str() {
            _ if tariff.is_batch_job => Some(("processing", "batch")),
            Ok("" | "auto" | "standard") | Err(_) => None,
            Ok("batch") => Some(("processing", "batch")),
            Ok(tier) => Some(("service_tier", tier)),
        });
        Some(self.calculator()?.calculate(&request).ok()?.total_price)
    }
}

fn system_time(time: Timestamp) -> Option<SystemTime> {
    SystemTime::UNIX_EPOCH.checked_add(Duration::from_nanos(time.0))
}
