create table rubrics (
    scout varchar not null,
    revision integer not null,
    criteria json not null,
    source json
);

create table trials (
    id varchar not null,
    scout varchar not null,
    request varchar not null,
    labels json not null,
    status varchar not null,
    slots integer not null,
    slots_done integer not null,
    budget_usd double,
    created_at timestamptz not null,
    applied varchar
);

create table trial_grades (
    trial_id varchar not null,
    item varchar not null,
    criterion varchar not null,
    grader varchar not null,
    verdict varchar not null,
    reason varchar not null,
    evidence varchar not null,
    crashed boolean not null,
    cost_usd double not null
);
