//! Who sold a call, and so whose price holds. No price is better than another seller's price.
//!
//! The server's address decides. Without one that we know, a provider that names a host decides, or else the
//! model's name does, if only one seller has a model of that name.

use std::borrow::Cow;

use bstr::ByteSlice;
use genai_prices::{Calculator, PriceRequest, Usage};

use super::bill::Tariff;
use super::unpriced::Unpriced;
use crate::genai::{is_engine, is_framework};

/// Hosts that the table lacks, or knows only with a path. Each stands for its subdomains too.
const HOSTS: [(&str, &str); 8] = [
    ("ai.azure.com", "azure"),
    ("api.cloudflare.com", "cloudflare"),
    ("api.openai.com", "openai"),
    ("azuredatabricks.net", "databricks"),
    ("databricks.com", "databricks"),
    ("githubcopilot.com", "github-copilot"),
    ("huggingface.co", HUGGING_FACE),
    ("together.ai", "together"),
];

/// It routes to other hosts, and the table has a seller for each: `huggingface_groq`.
const HUGGING_FACE: &str = "huggingface";

/// A part of a provider's name, and the seller. The first three win over a maker's name, as in `anthropic_vertex`.
const PROVIDERS: [(&str, &str); 10] = [
    ("azure", "azure"),
    ("bedrock", "aws"),
    ("vertex", "google"),
    ("az.ai.", "azure"),
    ("gcp.", "google"),
    ("fireworks", "fireworks"),
    ("together", "together"),
    ("x_ai", "x-ai"),
    ("z.ai", "zai"),
    ("z-ai", "zai"),
];

/// Their clients call most other hosts too, so the provider's name does not say who was called.
const PROTOCOLS: [&str; 2] = ["openai", "anthropic"];

/// Their clients call no one else, so an unknown host is a proxy or a private endpoint.
const CLOUDS: [&str; 3] = ["aws", "azure", "google"];

/// Anyone can serve their models, except under the names in [`API_ONLY`].
const OPEN_MAKERS: [&str; 9] =
    ["cerebras", "cohere", "deepseek", "meta", "minimax", "mistral", "moonshotai", "zai", "zhipuai"];

/// Parts of names that such a maker keeps for its own API.
const API_ONLY: [&str; 5] = ["-latest", "deepseek-chat", "deepseek-reasoner", "moonshot-v1", "muse-"];

/// As the start of a model's name, these say who made it and not who served it.
const CLOSED_MAKERS: [&str; 5] = ["anthropic", "google", "openai", "x-ai", "xai"];

/// Programs that serve models on the user's own machines, beside the engines that have a dialect.
const LOCAL_SERVERS: [&str; 8] =
    ["hosted_vllm", "llama.cpp", "llamacpp", "llamafile", "lm_studio", "lmstudio", "ollama", "ollama_chat"];

/// Bedrock's ids are `[region.]vendor.model`.
const BEDROCK_VENDORS: [&str; 16] = [
    "ai21",
    "amazon",
    "anthropic",
    "cohere",
    "deepseek",
    "google",
    "meta",
    "minimax",
    "mistral",
    "moonshot",
    "nvidia",
    "openai",
    "qwen",
    "writer",
    "xai",
    "zai",
];

/// A model as the table knows it.
#[derive(Clone)]
pub struct Listing {
    pub seller: String,
    pub model: String,
}

/// The table, as far as it tells sellers apart.
pub struct Sellers<'t> {
    pub table: &'t Calculator,
    /// A user's own table may have a seller whose hosts it does not know.
    pub is_own: bool,
}

impl<'t> Sellers<'t> {
    pub fn listing(&self, tariff: &Tariff<'_>) -> Result<Listing, Unpriced> {
        let [provider, server, answered, asked] =
            [tariff.provider, tariff.server, tariff.models[0], tariff.models[1]]
                .map(|name| name.to_str_lossy().trim().to_lowercase());
        let provider = if is_framework(provider.as_bytes()) { "" } else { &provider };
        let is_local = |name: &str| LOCAL_SERVERS.contains(&name) || is_engine(name.as_bytes());
        if is_local(provider) || asked.split_once('/').is_some_and(|(route, _)| is_local(route)) {
            return Err(Unpriced::SelfHosted);
        }
        let named = self.named(provider).filter(|seller| !PROTOCOLS.contains(seller));
        let seller = (self.at_host(&server))
            .or(named.filter(|seller| server.is_empty() || self.is_own || CLOUDS.contains(seller)))
            .or_else(|| [&asked, &answered].into_iter().find_map(|model| self.in_model_name(model)));

        let is_global = asked.rsplit('/').next().is_some_and(|id| id.starts_with("global."));
        let mut names = models(&answered, &asked).flat_map(spellings);
        let listing = names.find_map(|name| match seller {
            Some("aws") => bedrock_ids(name, is_global).find_map(|id| self.find(Some("aws"), &id)),
            Some(HUGGING_FACE) => {
                let (_, host) = asked.rsplit_once(':')?;
                self.find(Some(&format!("{HUGGING_FACE}_{host}")), name.split(':').next()?)
            }
            Some(seller) => self.find(Some(seller), name),
            None => self.at_only_seller(name),
        });
        listing.ok_or_else(|| {
            let names_no_host = named.is_none() && (provider.is_empty() || self.named(provider).is_some());
            let mut names = models(&answered, &asked).flat_map(spellings);
            let is_listed =
                |name: &str| self.table.providers().any(|own| self.lookup(Some(own.id()), name).is_some());
            match seller {
                None if (!server.is_empty() || names_no_host) && names.any(is_listed) => {
                    Unpriced::UnknownHost
                }
                _ => Unpriced::UnknownModel,
            }
        })
    }

    fn named(&self, provider: &str) -> Option<&'t str> {
        let alias =
            PROVIDERS.iter().find(|(part, _)| provider.contains(part) && !provider.contains(HUGGING_FACE));
        let listed = |name| Some(self.table.find_provider(Some(name), None).ok()??.id());
        let exact = listed(provider).filter(|id| *id == provider);
        exact
            .or_else(|| listed(alias.map_or(provider, |(_, seller)| seller)))
            .or((provider == HUGGING_FACE).then_some(HUGGING_FACE))
    }

    /// `server` is a host, or a URL.
    fn at_host(&self, server: &str) -> Option<&'t str> {
        let address = server.split_once("://").map_or(server, |(_, address)| address);
        let (authority, path) = address.split_once('/').unwrap_or((address, ""));
        let host = authority.rsplit('@').next()?.split(':').next().filter(|host| !host.is_empty())?;
        let listed = self.table.find_provider(None, Some(&format!("https://{host}/{path}"))).ok().flatten();
        let is_within = |domain: &str| {
            host.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
        };
        let is_bedrock = host.contains("bedrock") && ["amazonaws.com", "api.aws"].into_iter().any(is_within);
        (listed.map(|seller| seller.id()))
            .or_else(|| HOSTS.iter().find(|(domain, _)| is_within(domain)).map(|(_, seller)| *seller))
            .or(is_bedrock.then_some("aws"))
    }

    /// The seller in an id of Bedrock's, or in a gateway's route such as `groq/llama-3.3-70b-versatile`.
    fn in_model_name(&self, model: &str) -> Option<&'t str> {
        if has_bedrock_vendor(model) {
            return Some("aws");
        }
        let (route, _) = model.split_once('/').filter(|(route, _)| !CLOSED_MAKERS.contains(route))?;
        self.named(route).filter(|seller| !OPEN_MAKERS.contains(seller) && !PROTOCOLS.contains(seller))
    }

    fn at_only_seller(&self, model: &str) -> Option<Listing> {
        // The table does not know all of OpenAI's models by name alone, such as those for embeddings.
        let listing = self.find(None, model).or_else(|| self.find(Some("openai"), model))?;
        let is_open = OPEN_MAKERS.contains(&listing.seller.as_str());
        (!is_open || API_ONLY.iter().any(|part| model.contains(part))).then_some(listing)
    }

    fn find(&self, seller: Option<&str>, model: &str) -> Option<Listing> {
        // OpenAI does not sell its open models. The table lists them at another's price, and Azure inherits that.
        let is_borrowed =
            |listing: &Listing| model.contains("gpt-oss") && matches!(&*listing.seller, "openai" | "azure");
        self.lookup(seller, model).filter(|listing| self.is_own || !is_borrowed(listing))
    }

    fn lookup(&self, seller: Option<&str>, model: &str) -> Option<Listing> {
        let usage = Usage::new();
        let mut request = PriceRequest::new(model, &usage).with_timestamp(std::time::UNIX_EPOCH);
        request.provider_id = seller;
        Some(Listing { seller: self.table.calculate(&request).ok()?.provider_id, model: model.to_owned() })
    }
}

/// The model that answered. The one asked for counts too if it is the same model, and not just an alias that a
/// gateway or a host has mapped to another.
fn models<'m>(answered: &'m str, asked: &'m str) -> impl Iterator<Item = &'m str> {
    let [own, other] =
        [answered, asked].map(|name| name.rsplit('/').next().unwrap_or(name).trim_end_matches("-latest"));
    let is_same = own.contains(other) || other.contains(own) || own == "unknown";
    [answered].into_iter().chain(is_same.then_some(asked)).filter(|name| !name.is_empty())
}

/// A name as it is, and without what gateways put before it, as in `openai/gpt-4o`, or Google's `models/`.
fn spellings(model: &str) -> impl Iterator<Item = &str> {
    let ends = model.match_indices('/').filter_map(|(at, _)| model.get(at + 1..));
    [model].into_iter().chain(ends.take(8))
}

fn has_bedrock_vendor(model: &str) -> bool {
    let id = model.rsplit('/').next().unwrap_or(model);
    id.rsplit_once('.')
        .is_some_and(|(start, _)| start.split('.').take(2).any(|part| BEDROCK_VENDORS.contains(&part)))
}

/// The ids that a name may stand for. Libraries strip the vendor, and Bedrock's answer lacks the `global.` of
/// the request, which is cheaper.
fn bedrock_ids(model: &str, is_global: bool) -> impl Iterator<Item = Cow<'_, str>> {
    let with_vendors = move || {
        let vendors = BEDROCK_VENDORS.iter().filter(move |_| !has_bedrock_vendor(model));
        [Cow::Borrowed(model)]
            .into_iter()
            .chain(vendors.map(move |vendor| format!("{vendor}.{model}").into()))
    };
    let global = with_vendors().filter(move |_| is_global).map(|id| format!("global.{id}").into());
    global.chain(with_vendors())
}
