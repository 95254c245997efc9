//! The server.

use std::{
    convert::Infallible,
    net::SocketAddr,
    panic::AssertUnwindSafe,
    sync::Arc,
    time::{Duration, Instant},
};

use axum::{
    Router,
    body::Body as HttpBody,
    extract::{ConnectInfo, DefaultBodyLimit, State},
    http::{HeaderMap, HeaderName, StatusCode, Uri},
    response::{IntoResponse, Response},
    serve::ListenerExt,
};
use futures_util::{FutureExt, StreamExt, future::BoxFuture, stream};
use tokio::{net::TcpSocket, sync::watch, task::JoinHandle, time::sleep};

use crate::{Answer, Asked, Cast, Format, answer::Body, rate_limited, refuse, streams};

/// How long [`Provider::until`] waits before it fails the test.
const TEST_TIMEOUT: Duration = Duration::from_secs(60);

/// A request that was admitted. It dereferences to what was asked.
#[derive(Clone, Debug)]
pub struct Logged {
    /// The request.
    pub asked: Asked,
    /// The client's end of the connection.
    pub peer: SocketAddr,
    /// When it arrived.
    pub start: Instant,
    /// When it was answered or abandoned.
    pub end: Option<Instant>,
    /// Whether the client left before the whole answer was sent.
    pub hung_up: bool,
}

impl std::ops::Deref for Logged {
    type Target = Asked;

    fn deref(&self) -> &Asked {
        &self.asked
    }
}

#[derive(Default)]
struct Records {
    log: Vec<Logged>,
    faults: Vec<String>,
    capacity: Option<usize>,
    busy: usize,
    is_forgetful: bool,
    admitted: usize,
    rejected: usize,
}

struct Shared {
    script: Box<dyn Fn(Asked) -> BoxFuture<'static, Answer> + Send + Sync>,
    records: watch::Sender<Records>,
}

/// A scripted provider on a loopback port. It stops listening when dropped.
pub struct Provider {
    url: String,
    shared: Arc<Shared>,
    server: JoinHandle<()>,
}

impl Provider {
    /// Starts a provider that answers as `script` says. A panic in the script is recorded as a fault.
    pub async fn start<F>(script: impl Fn(Asked) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Answer> + Send + 'static,
    {
        let listen = || {
            let socket = TcpSocket::new_v4()?;
            socket.bind(([127, 0, 0, 1], 0).into())?;
            let address = socket.local_addr()?;
            std::io::Result::Ok((socket.listen(4096)?, address))
        };
        let (listener, address) = listen().expect("a loopback port is free");
        let listener = listener.tap_io(|connection| drop(connection.set_nodelay(true)));
        let shared = Arc::new(Shared {
            script: Box::new(move |asked| script(asked).boxed()),
            records: Default::default(),
        });
        let app = Router::new()
            .fallback(serve)
            .layer(DefaultBodyLimit::disable())
            .with_state(shared.clone());
        let server = axum::serve(
            listener,
            app.into_make_service_with_connect_info::<SocketAddr>(),
        );
        Self {
            url: format!("http://{address}/v1"),
            shared,
            server: tokio::spawn(server.into_future().map(drop)),
        }
    }

    /// Starts a provider that plays `cast`.
    pub async fn cast(cast: Cast) -> Self {
        Self::start(move |asked| std::future::ready(cast.answer(&asked))).await
    }

    /// From now on, answers 429 past `capacity` requests at once.
    pub fn set_capacity(&self, capacity: usize) {
        self.shared
            .records
            .send_modify(|records| records.capacity = Some(capacity));
    }

    /// From now on, logs no request, so that a long load takes no memory.
    pub fn forget(&self) {
        self.shared
            .records
            .send_modify(|records| records.is_forgetful = true);
    }

    /// How many requests were admitted.
    pub fn admitted(&self) -> usize {
        self.shared.records.borrow().admitted
    }

    /// The base URL, for any of the formats.
    pub fn url(&self) -> String {
        self.url.clone()
    }

    /// The requests that were admitted, in order.
    pub fn log(&self) -> Vec<Logged> {
        self.shared.records.borrow().log.clone()
    }

    /// The requests whose first user message holds `mark`.
    pub fn seen(&self, mark: &str) -> Vec<Asked> {
        let records = self.shared.records.borrow();
        records
            .log
            .iter()
            .filter(|entry| entry.task.contains(mark))
            .map(|entry| entry.asked.clone())
            .collect()
    }

    /// The most requests that were being served at one moment.
    pub fn peak(&self) -> usize {
        self.peak_of(|_| true)
    }

    /// The same, among the requests that `pick` selects.
    pub fn peak_of(&self, pick: impl Fn(&Asked) -> bool) -> usize {
        let log = self.log();
        let picked = log.iter().filter(|entry| pick(entry));
        let mut edges: Vec<_> = picked
            .flat_map(|entry| [Some((entry.start, 1)), entry.end.map(|end| (end, -1))])
            .flatten()
            .collect();
        edges.sort();
        let levels = edges.iter().scan(0_usize, |level, (_, step)| {
            *level = level.saturating_add_signed(*step);
            Some(*level)
        });
        levels.max().unwrap_or(0)
    }

    /// How many requests were turned away for lack of capacity.
    pub fn rejected(&self) -> usize {
        self.shared.records.borrow().rejected
    }

    /// Broken histories and requests that the script did not expect. A test should end with none.
    pub fn faults(&self) -> Vec<String> {
        self.shared.records.borrow().faults.clone()
    }

    /// Returns once the log satisfies `reached`.
    ///
    /// # Panics
    /// If that takes a minute.
    pub async fn until(&self, mut reached: impl FnMut(&[Logged]) -> bool) {
        let mut records = self.shared.records.subscribe();
        let in_time = tokio::time::timeout(
            TEST_TIMEOUT,
            records.wait_for(|records| reached(&records.log)),
        )
        .await
        .is_ok();
        assert!(
            in_time,
            "still waiting after {} requests; faults: {:?}",
            self.log().len(),
            self.faults()
        );
    }
}

impl Drop for Provider {
    fn drop(&mut self) {
        self.server.abort();
    }
}

/// A request's place in the provider's capacity. Dropping it unfinished means that the client hung up.
struct CapacitySlot {
    shared: Arc<Shared>,
    index: usize,
    finished: bool,
}

impl CapacitySlot {
    fn take(shared: &Arc<Shared>, asked: &Asked, peer: SocketAddr) -> Option<Self> {
        let mut index = None;
        shared.records.send_modify(|records| {
            if records
                .capacity
                .is_some_and(|capacity| records.busy >= capacity)
            {
                records.rejected += 1;
            } else {
                records.busy += 1;
                index = Some(records.admitted);
                records.admitted += 1;
                let logged = || Logged {
                    asked: asked.clone(),
                    peer,
                    start: Instant::now(),
                    end: None,
                    hung_up: false,
                };
                records.log.extend((!records.is_forgetful).then(logged));
            }
        });
        index.map(|index| Self {
            shared: shared.clone(),
            index,
            finished: false,
        })
    }

    fn finish(mut self) {
        self.finished = true;
    }
}

impl Drop for CapacitySlot {
    fn drop(&mut self) {
        self.shared.records.send_modify(|records| {
            records.busy -= 1;
            if let Some(entry) = records.log.get_mut(self.index) {
                entry.end = Some(Instant::now());
                entry.hung_up = !self.finished;
            }
        });
    }
}

async fn serve(
    State(shared): State<Arc<Shared>>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    uri: Uri,
    headers: HeaderMap,
    raw: String,
) -> Response {
    let format = match uri.path() {
        "/v1/chat/completions" => Format::Chat,
        "/v1/responses" => Format::Responses,
        "/v1/messages" => Format::Messages,
        _ => return respond(&shared, refuse(404, "No such path"), Format::Chat, None),
    };
    let asked = match Asked::read(format, &headers, &raw) {
        Ok(asked) => asked,
        Err(fault) => return respond(&shared, Answer::fault(fault), format, None),
    };
    let Some(slot) = CapacitySlot::take(&shared, &asked, peer) else {
        return respond(&shared, rate_limited(), format, None);
    };
    let scripted = AssertUnwindSafe(async { (shared.script)(asked).await })
        .catch_unwind()
        .await;
    let answer = scripted.unwrap_or_else(|panic| {
        let said = panic
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(panic.downcast_ref::<&str>().copied());
        Answer::fault(format!("the script panicked: {}", said.unwrap_or_default()))
    });
    for gate in &answer.gates {
        gate.wait().await;
    }
    pause(answer.delay).await;
    respond(&shared, answer, format, Some(slot))
}

fn respond(
    shared: &Shared,
    answer: Answer,
    format: Format,
    mut slot: Option<CapacitySlot>,
) -> Response {
    let Answer {
        body,
        status,
        headers,
        pace,
        hangs,
        reply,
        ..
    } = answer;
    let chunks = match body {
        Body::Reply => streams::stream(format, &reply, slot.as_ref().map_or(0, |slot| slot.index)),
        Body::Raw(chunks) => chunks,
        Body::Fault(fault) => {
            shared
                .records
                .send_modify(|records| records.faults.push(fault.clone()));
            return respond(shared, refuse(400, fault), format, slot);
        }
    };
    // The slot is freed before the last chunk leaves, so that a client's next request always finds it free.
    let count = chunks.len().max(1);
    let paced = stream::iter(chunks.into_iter().chain([Vec::new()]).take(count))
        .then(move |chunk| pause(pace).map(|()| chunk));
    let silence = stream::pending().take(usize::from(hangs));
    let body = paced.chain(silence).enumerate().map(move |(index, chunk)| {
        if let Some(slot) = slot.take_if(|_| index + 1 == count && !hangs) {
            slot.finish();
        }
        Ok::<_, Infallible>(chunk)
    });
    let status = StatusCode::from_u16(status).expect("the script gave a valid status");
    let mut response = (
        status,
        [("content-type", "text/event-stream")],
        HttpBody::from_stream(body),
    )
        .into_response();
    for (name, value) in headers {
        let name = HeaderName::try_from(name).expect("the script gave a valid header name");
        response.headers_mut().insert(
            name,
            value.parse().expect("the script gave a valid header value"),
        );
    }
    response
}

async fn pause(time: Duration) {
    if !time.is_zero() {
        sleep(time).await;
    }
}
