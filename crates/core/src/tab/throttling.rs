//! Slowing a tab's network and processor down. It is applied again whenever the tab is attached.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Tab, TabEvent};
use crate::base::Result;
use crate::cdp::{self, Cdp, network};

/// The oldest that we have seen take `offline` in a rule.
const CHROME_WITH_NETWORK_RULES: u32 = 156;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Throttling {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub network: Option<NetworkSpeed>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cpu_slowdown: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum NetworkSpeed {
    #[serde(rename = "3g", alias = "slow-3g")]
    Slow3G,
    #[serde(rename = "slow-4g", alias = "fast-3g")]
    Slow4G,
    #[serde(rename = "fast-4g", alias = "4g")]
    Fast4G,
}

impl Throttling {
    /// Chrome has the same commands for this and for being offline.
    pub(super) fn network_commands(&self, offline: bool, tab: &Tab) -> Vec<cdp::AnyCommand> {
        // As the presets of Chrome's DevTools, in milliseconds and bytes a second.
        let (latency, download_throughput, upload_throughput) = match self.network {
            None => (0.0, -1.0, -1.0),
            Some(NetworkSpeed::Slow3G) => (2000.0, 50_000.0, 50_000.0),
            Some(NetworkSpeed::Slow4G) => (562.5, 180_000.0, 84_375.0),
            Some(NetworkSpeed::Fast4G) => (165.0, 1_012_500.0, 168_750.0),
        };
        let state = network::EmulateNetworkConditions {
            offline,
            latency,
            download_throughput,
            upload_throughput,
        };
        if tab.attached().is_none_or(|page| page.chrome_version() < CHROME_WITH_NETWORK_RULES) {
            return vec![state.into()];
        }
        let for_all = network::NetworkConditions { url_pattern: "", conditions: state.clone() };
        let rules = network::EmulateNetworkConditionsByRule {
            emulate_offline_service_worker: offline,
            matched_network_conditions: Vec::from_iter(
                (offline || self.network.is_some()).then_some(for_all),
            ),
        };
        vec![rules.into(), network::OverrideNetworkState { state }.into()]
    }

    fn commands(&self, offline: bool, tab: &Tab) -> Vec<cdp::AnyCommand> {
        let mut commands = self.network_commands(offline, tab);
        commands.push(
            cdp::emulation::SetCpuThrottlingRate { rate: self.cpu_slowdown.unwrap_or(1.0) }.into(),
        );
        commands
    }
}

impl Tab {
    pub(crate) fn throttling(&self) -> Throttling {
        *self.throttling.lock()
    }

    pub(crate) fn remember_throttling(&self, throttling: Throttling) {
        *self.throttling.lock() = throttling;
    }

    /// For a target that has just been attached.
    pub(super) fn send_throttling(&self, cdp: &Cdp) {
        if self.throttling() != Throttling::default() {
            self.throttling()
                .commands(self.emulation().offline, self)
                .into_iter()
                .for_each(|command| cdp.post(command));
        }
    }

    pub(crate) async fn throttle(self: &Arc<Self>, new: Throttling) -> Result<()> {
        if new == self.throttling() {
            return Ok(());
        }
        let (page, offline) = (self.page().await?, self.emulation().offline);
        for frame in page.targets().iter().skip(1) {
            new.commands(offline, self).into_iter().for_each(|command| frame.post(command));
        }
        for command in new.commands(offline, self) {
            page.guarded(page.cdp.send_any(command)).await?;
        }
        self.remember_throttling(new);
        self.tell_owner(TabEvent::EmulationChanged);
        Ok(())
    }
}
