//! The schema of the event stream, which is that of the stored entries less their private fields.

use std::borrow::Cow;

use depute_core::event::{Entry, Event};
use utoipa::{
    PartialSchema, ToSchema,
    openapi::{AllOf, Object, OneOf, Ref, RefOr, Schema},
};

use super::{
    event::{Derived, LiveEvent, is_public},
    update::Update,
};

type Components = Vec<(String, RefOr<Schema>)>;

impl PartialSchema for Update {
    fn schema() -> RefOr<Schema> {
        OneOf::builder()
            .item(LiveEvent::schema())
            .item(Ref::from_schema_name(Entry::name()))
            .description(Some("Something that happened in a session."))
            .into()
    }
}

impl ToSchema for Update {
    fn name() -> Cow<'static, str> {
        "Update".into()
    }

    fn schemas(components: &mut Components) {
        LiveEvent::schemas(components);
        Derived::schemas(components);
        Entry::schemas(components);
        components.retain(|(name, _)| *name != Event::name());
        components.push((Event::name().into(), public_events(components)));
        let entry = AllOf::builder()
            .item(Entry::schema())
            .item(Derived::schema());
        components.push((Entry::name().into(), entry.into()));
    }
}

fn public_events(components: &Components) -> RefOr<Schema> {
    let RefOr::T(Schema::OneOf(mut events)) = Event::schema() else {
        unreachable!("an enum is one of its variants");
    };
    for variant in &mut events.items {
        let mut event = Object::new();
        gather_fields(variant, components, &mut event);
        let tag = serde_json::json!(event.properties["type"]);
        let kind = tag["enum"][0].as_str().unwrap_or_default();
        event.properties.retain(|field, _| is_public(kind, field));
        event.required.retain(|field| is_public(kind, field));
        *variant = event.into();
    }
    Schema::OneOf(events).into()
}

/// Adds the fields of a schema to `into`, with those of all that it refers to or is made of.
fn gather_fields(schema: &RefOr<Schema>, components: &Components, into: &mut Object) {
    let description = match schema {
        RefOr::Ref(reference) => {
            let wanted = reference.ref_location.rsplit('/').next();
            if let Some((_, schema)) = components.iter().find(|(name, _)| Some(&**name) == wanted) {
                gather_fields(schema, components, into);
            }
            &None
        }
        RefOr::T(Schema::AllOf(all)) => {
            for part in &all.items {
                gather_fields(part, components, into);
            }
            &all.description
        }
        RefOr::T(Schema::Object(object)) => {
            into.properties.extend(object.properties.clone());
            into.required.extend_from_slice(&object.required);
            &object.description
        }
        RefOr::T(_) => &None,
    };
    if description.is_some() {
        into.description.clone_from(description);
    }
}
