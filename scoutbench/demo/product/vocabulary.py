"""The invented names and sentences that a synthetic product is drawn from."""

NAMES = ("plumbline", "tidewater", "inkwell", "lanternfish", "quillon", "marrow", "hollyhock")
ZONES = ("UTC", "America/New_York", "America/Los_Angeles", "Europe/Berlin", "Asia/Kolkata")
COUNTRIES = ("US", "GB", "DE", "IN", "FR", "BR", "CA", "JP", "AU", "NL", "ES", "SE")
BROWSERS = ("Chrome", "Safari", "Firefox", "Microsoft Edge", "Mobile Safari")
REFERRERS = (
    *("google.com", "bing.com", "duckduckgo.com", "github.com", "linkedin.com"),
    *("reddit.com", "youtube.com", "news.ycombinator.com"),
)
PRICES = {"starter": 19.0, "pro": 49.0, "team": 149.0}
APP_PAGES = (
    *("/dashboard", "/projects", "/editor", "/reports", "/inbox", "/calendar", "/files", "/boards"),
    *("/settings", "/settings/billing", "/team", "/search", "/integrations", "/templates"),
)
SITE_PAGES = ("/", "/pricing", "/features", "/docs", "/blog", "/customers", "/changelog")
FEATURE_EVENTS = (
    *("project_created", "file_uploaded", "comment_added", "report_exported", "invite_sent"),
    *("task_completed", "board_shared", "template_used", "integration_connected", "note_saved"),
)
NEW_EVENTS = ("bulk_import_started", "workspace_cloned", "quota_warning_shown", "sync_conflict")
SIGNUP_FUNNELS = (
    ("signup_started", "signup_completed", "onboarding_completed"),
    ("signup_form_opened", "account_created", "workspace_created"),
)
CHECKOUT_FUNNELS = (
    ("plan_viewed", "checkout_started", "payment_submitted", "purchase_completed"),
    ("upgrade_clicked", "checkout_opened", "card_entered", "subscription_started"),
)
FLAGS = (
    *("new-sidebar", "fast-search", "bulk-edit", "dark-mode", "smart-replies", "csv-import-v2"),
    *("live-cursors", "usage-meter", "offline-drafts", "compact-tables"),
)
EXPERIMENTS = (
    *("pricing-layout-test", "onboarding-checklist-test", "trial-length-test"),
    *("empty-state-test", "invite-prompt-test", "annual-default-test"),
)
SPLITS = (
    {"control": 0.5, "test": 0.5},
    {"control": 0.5, "test": 0.5},
    {"control": 0.34, "test-a": 0.33, "test-b": 0.33},
    {"control": 0.7, "test": 0.3},
)
MODELS = ("swift-mini", "sage-large", "scribe-2", "atlas-pro", "ember-8b")

ERRORS = (
    ("TypeError", "Cannot read properties of undefined (reading 'items')"),
    ("TypeError", "Cannot read properties of null (reading 'focus')"),
    ("TypeError", "response.rows.map is not a function"),
    ("TypeError", "Failed to fetch"),
    ("TimeoutError", "Request to /api/checkout timed out"),
    ("TimeoutError", "Autosave did not finish in time"),
    ("ChunkLoadError", "Loading chunk editor failed"),
    ("RangeError", "Invalid time value"),
    ("RangeError", "Maximum call stack size exceeded"),
    ("SyntaxError", "Unexpected token '<' in JSON"),
    ("ReferenceError", "paymentForm is not defined"),
    ("QuotaExceededError", "The local draft store is full"),
    ("AbortError", "The upload was aborted"),
    ("NetworkError", "The live connection closed unexpectedly"),
    ("PermissionError", "Not allowed to open this project"),
    ("ValidationError", "The invoice address has no country"),
    ("ConflictError", "The document changed on the server"),
    ("NotFoundError", "The node to remove is not a child of this node"),
    ("SecurityError", "Blocked access to a cross-origin frame"),
    ("RenderError", "Too many re-renders in BoardColumn"),
    ("DecodeError", "The image could not be decoded"),
    ("AuthError", "The refresh token was already used"),
    ("StateError", "The undo history is empty"),
    ("ExportError", "The worksheet name is too long"),
)
CHRONIC_ERROR = ("Error", "ResizeObserver loop completed with undelivered notifications")

# Service, level and message; each {} is a number.
LOGS = (
    ("api", "info", "GET /v1/projects/{} returned 200 in {} ms"),
    ("api", "info", "POST /v1/documents/{}/save returned 201 in {} ms"),
    ("auth", "info", "Session refreshed for user {}"),
    ("worker", "info", "Job {} finished after {} ms"),
    ("search", "info", "Indexed {} documents for workspace {}"),
    ("mailer", "info", "Queued digest message {} for delivery"),
    ("billing", "info", "Usage counters synced for account {}"),
    ("worker", "debug", "Cache lookup for key doc:{} took {} ms"),
    ("files", "info", "Stored upload {} of {} bytes"),
)
WARNINGS = (
    ("api", "warn", "Slow query on documents took {} ms"),
    ("auth", "warn", "Rejected an expired token for user {}"),
    ("worker", "warn", "Retrying job {} after a lock timeout"),
    ("mailer", "error", "Mail server deferred message {}"),
    ("files", "error", "Thumbnail failed for upload {}"),
)
NEW_LOGS = (
    ("billing", "error", "Payment gateway refused the connection after {} ms"),
    ("api", "error", "Connection pool exhausted with {} requests waiting"),
    ("worker", "error", "Out of memory while rendering export {}"),
    ("search", "error", "Shard {} is read-only because the disk is full"),
)

BLOCKED_URLS = {
    "https://fonts.typecase.example/body.woff2": "font-src",
    "https://pixel.adtrail.example/p.gif": "img-src",
    "https://embed.clipshare.example/player": "frame-src",
    "https://cdn.chatbubble.example/widget.js": "script-src-elem",
    "https://js.paylane.example/v3/checkout.js": "script-src-elem",
    "https://collect.statbeam.example/ingest": "connect-src",
    "https://maps.tilehouse.example/theme.css": "style-src-elem",
}
EXTENSION_URLS = ("chrome-extension://abcdefghijklmnop/inject.js", "moz-extension://4f2a/page.js")

SEARCHES = (
    *("invoice", "roadmap", "meeting notes", "budget", "onboarding", "export", "template"),
    *("weekly report", "design review", "contract", "archive", "api key", "gantt", "okr"),
)
OPENERS = ("", "", "", "Honestly, ", "Hi, ", "Since you ask, ", "For our team ", "Today ")
CLOSERS = ("", "", ".", ".", "!", ", thanks.", ". That is all.", " for me.")
COMMENTS = (
    *("the editor is quick and easy to learn", "sharing boards with clients works well"),
    *("more keyboard shortcuts would be welcome", "the templates save a lot of time"),
    *("support answered within the hour", "the price is a bit high for small teams"),
    *("a calendar view by week would help", "it does what we need", "love the clean design"),
    *("notifications could be quieter", "the mobile app is handy on the road"),
)
QUESTIONS = (
    *("how do I add a teammate", "where can I download last month's receipt"),
    *("can I move a project to another workspace", "is there a discount for schools"),
    *("how do I change my e-mail address", "can guests comment without an account"),
    *("what is the largest file I can attach", "how do I restore an archived board"),
)
THEMES = {
    "export": (
        *("the PDF export comes out blank", "export to PDF gives blank pages"),
        *("every PDF I export is empty", "my exported PDF is just a blank page"),
    ),
    "login": (
        *("I keep getting logged out", "logged out again every few minutes"),
        *("the app logged me out in the middle of work", "constantly logged out and losing edits"),
    ),
    "charged twice": (
        *("my card was charged twice", "we were charged twice this month"),
        *("charged twice for one subscription", "please refund, you charged us twice"),
    ),
}
