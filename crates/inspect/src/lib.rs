//! Finding out what a page did: its requests and its console. Requests can also be saved as a HAR file, or mocked.

mod clear;
mod console;
mod filters;
mod har;
mod mock;
mod mock_sets;
mod network;

use std::sync::Arc;

use async_trait::async_trait;
use tabwright_core::{Extension, Result, Service, Session, Tool};

use mock_sets::MockSets;

#[derive(Default)]
pub struct Inspect {
    mocks: Arc<MockSets>,
}

#[async_trait]
impl Extension for Inspect {
    fn tools(self: Arc<Self>) -> Vec<Tool> {
        let others = [console::tool(), clear::tool(), har::tool(), mock::tool(&self.mocks)];
        Tool::group("inspect", network::tools().into_iter().chain(others))
    }

    async fn starting(self: Arc<Self>, service: &Arc<Service>) -> Result<()> {
        self.mocks.load(service).await
    }

    async fn session_connected(&self, session: &Arc<Session>) -> Result<()> {
        self.mocks.install(session);
        Ok(())
    }

    async fn session_closing(&self, session: &Arc<Session>) {
        self.mocks.forget(session);
    }
}
