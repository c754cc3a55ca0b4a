create table activity (
    id varchar not null,
    sequence bigint not null,
    created_at timestamptz not null,
    actor varchar not null,
    action varchar not null,
    kind varchar not null,
    name varchar not null,
    before json,
    after json,
    scout varchar,
    run_id varchar
);
