create table observations (
    id varchar not null,
    source varchar not null,
    ref varchar,
    "user" varchar not null,
    agent varchar not null,
    intent_hash varchar not null,
    candidate_id varchar,
    tools json not null,
    answer_form varchar,
    answer_size integer not null,
    templates json not null,
    decision varchar not null,
    task_kind varchar not null,
    reasons json not null,
    signals json not null,
    policy_version integer not null,
    created_at timestamptz not null
);

create table skill_drafts (
    id varchar not null,
    origin varchar not null,
    status varchar not null,
    name varchar not null,
    description varchar not null,
    body varchar not null,
    created_at timestamptz not null
);

create table recipes (
    name varchar not null,
    body json not null,
    updated_at timestamptz not null
);
