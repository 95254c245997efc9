//! Scripts for several agents at once.

use crate::{Answer, Asked};

type Part = Box<dyn Fn(&Asked) -> Option<Answer> + Send + Sync>;

/// A script with a part for each agent. A request belongs to the first part whose mark is in its first user message.
#[derive(Default)]
pub struct Cast(Vec<(String, Part)>);

impl Cast {
    /// A cast that expects no request.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a part that gives each request the answer with its step's number.
    pub fn part(
        mut self,
        mark: impl Into<String>,
        answers: impl IntoIterator<Item = Answer>,
    ) -> Self {
        let answers: Vec<_> = answers.into_iter().collect();
        self.0.push((
            mark.into(),
            Box::new(move |asked| answers.get(asked.step).cloned()),
        ));
        self
    }

    /// Adds a part that works out each answer.
    pub fn part_fn(
        mut self,
        mark: impl Into<String>,
        answer: impl Fn(&Asked) -> Answer + Send + Sync + 'static,
    ) -> Self {
        self.0
            .push((mark.into(), Box::new(move |asked| Some(answer(asked)))));
        self
    }

    /// The answer to a request, which is a fault if no part has one.
    pub fn answer(&self, asked: &Asked) -> Answer {
        let part = self.0.iter().find(|(mark, _)| asked.task.contains(mark));
        part.and_then(|(_, part)| part(asked)).unwrap_or_else(|| {
            let Asked {
                step,
                task,
                news,
                results,
                ..
            } = asked;
            Answer::fault(format!(
                "unexpected model call: step {step} of \"{task:.80}\": {news:.300} {:.300}",
                results.join(" | ")
            ))
        })
    }
}
