//! What the bot keeps in the database, where every node sees it.

mod jobs;
mod people;
mod table;

pub use self::{
    jobs::{Job, JobQueue},
    people::{Chat, People, if_found, is_id, link, unlink},
    table::{Table, parse_record},
};
