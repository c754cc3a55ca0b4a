create table incidents (
    id varchar not null,
    name varchar not null,
    scout varchar,
    start timestamptz not null,
    "end" timestamptz not null,
    source varchar not null
);
