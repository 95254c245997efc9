//! The `depute` program, from outside.

mod changes;
mod chat;
mod cluster;
mod commands;
mod crash;
mod documents;
mod feishu;
mod full_disk;
mod run;
mod site;
mod stored;
mod workload;
