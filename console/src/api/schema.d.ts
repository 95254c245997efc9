// Generated from /openapi.json by `npm run types`.
export interface paths {
    "/healthz": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Check that the server answers */
        get: operations["get_health"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/links/{link}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Download a sent file by its link, with no token */
        get: operations["follow_link"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/metrics": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Get the server's metrics, with the operator's token */
        get: operations["get_metrics"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/readyz": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Check that the server can do work: it is 503 while the database is down */
        get: operations["get_readiness"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/approvals": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List the commands that wait for permission to run outside the sandbox; only `depute console` has any */
        get: operations["list_approvals"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/approvals/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Allow or decline one command outside the sandbox */
        post: operations["decide_approval"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/chat/completions": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Talk to your lead as if it were a model
         * @description The answer is the lead's replies until the work is at rest. A history that ends as an earlier answer left it goes
         *     on in the same session, which the header `Depute-Session` names. Hanging up cancels the work. Open WebUI's requests for a
         *     title and the like, and any with the header `Depute-Task`, get one model call with no tool and no session.
         */
        post: operations["create_chat_completion"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/files/{path}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Download a file of your workspace */
        get: operations["download"];
        /** Write a file into your workspace, replacing any that is there */
        put: operations["upload"];
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/me": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Find out whose token this is */
        get: operations["get_me"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/models": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List the one model, `depute`, that stands for your lead */
        get: operations["list_models"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/models/depute": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Get that model */
        get: operations["get_model"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/roles": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List the roles of your workspace, and the problems of their files */
        get: operations["get_roles"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/sessions": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List your sessions, latest first */
        get: operations["list_sessions"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/sessions/{name}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Get a session's state, goals and run records */
        get: operations["get_session"];
        put?: never;
        post?: never;
        /** Stop a session, and remove its journal, history and stages */
        delete: operations["delete_session"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/sessions/{name}/cancel": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Stop the whole tree; goals and stages stay */
        post: operations["cancel"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/sessions/{name}/changes": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List the session's merges into the workspace, and the turns in which its lead changed files */
        get: operations["list_changes"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/sessions/{name}/changes/{change_id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Get one change, with its patches as long as they are kept */
        get: operations["get_change"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/sessions/{name}/compact": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Shorten the lead's history now */
        post: operations["compact"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/sessions/{name}/events": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Follow a session, from its start and then live
         * @description Each event's `data` is an `Update`. Entries of the journal carry their `seq` as the event's `id`; nothing else has
         *     one. An event named `closed`, whose `data` is a `Failure`, says why the stream ends.
         */
        get: operations["follow_events"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/sessions/{name}/goals": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Get the goal document */
        get: operations["get_goals"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/sessions/{name}/goals/{goal}/diff": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Get the whole diff of the finished work on a goal */
        get: operations["get_diff"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/sessions/{name}/goals/{goal}/review": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Accept, send back or drop the work on a goal */
        post: operations["review"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/sessions/{name}/goals/{goal}/steer": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Send words to the sub-agent that works on a goal */
        post: operations["steer"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/sessions/{name}/messages": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Send a message, creating the session if need be */
        post: operations["send_message"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/sessions/{name}/redo": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Make a change again that was taken back */
        post: operations["redo"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/sessions/{name}/resume": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Carry on interrupted or failed work */
        post: operations["resume"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/sessions/{name}/undo": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Take back a change, keeping the edits made since */
        post: operations["undo"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/sessions/{name}/view": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Follow what a person sees of a session
         * @description The first event's `data` has the whole view, and each later one has changes to it. To resume, connect again. An event
         *     named `closed`, whose `data` is a `Failure`, says why the stream ends.
         */
        get: operations["follow_view"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/settings": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Get your settings, as they are in force */
        get: operations["get_settings"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        /** Change all of these settings or none; work under way follows at once */
        patch: operations["change_settings"];
        trace?: never;
    };
    "/v1/settings/personal-model": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Get your own model without its key, or null if you use the shared one */
        get: operations["get_personal_model"];
        /** Have all your calls use your own model; this makes no call */
        put: operations["set_personal_model"];
        post?: never;
        /** Forget your own model, and go back to the shared one */
        delete: operations["delete_personal_model"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/settings/schema": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Get the settings' labels, types, options, defaults and ceilings */
        get: operations["get_settings_schema"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/usage": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Get your live figures: calls, limits, tokens and runs */
        get: operations["get_usage"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
}
export type webhooks = Record<string, never>;
export interface components {
    schemas: {
        /**
         * @description Whether a session is at rest.
         * @enum {string}
         */
        Activity: "idle" | "working";
        /** @description `lead`, or a sub-agent such as `sub-91c2e0`. */
        AgentId: string;
        /** @description The lead or a sub-agent. */
        AgentView: {
            /** @description Its id. */
            id: components["schemas"]["AgentId"];
            /**
             * Format: int64
             * @description Sorts agents by when they were first given work.
             */
            order: number;
            parent?: components["schemas"]["AgentId"] | null;
            /**
             * Format: int32
             * @description 0 for the lead.
             */
            depth: number;
            /** @description Its role's name. The lead has none until its first run. */
            role: string;
            /** @description A line for people to know it by. The lead's is the start of the user's latest message. */
            title: string;
            /** @description Its model, as `provider/model`. */
            model?: string | null;
            /** @description The tokens and cost of all its runs. */
            usage: components["schemas"]["Usage"];
            /**
             * Format: int32
             * @description Its model's replies, in all its runs.
             */
            steps: number;
            /**
             * Format: int64
             * @description The tokens of its latest request and reply, which is how much of its context is in use.
             */
            context_tokens: number;
            run?: components["schemas"]["RunView"] | null;
            doing?: components["schemas"]["Doing"] | null;
            /** @description A summary of the tool call that it is on, or else of the one that it was on last. */
            latest_call?: string | null;
            /** @description Whether it waits for a model that is down. That holds until the model answers, whatever the probes do. */
            is_model_down: boolean;
            /** @description Whether, of several sub-agents that their parent waited for, it finished last. */
            finished_last: boolean;
        };
        /** @description What came of a command. */
        Answer: components["schemas"]["MessageText"];
        /** @description A text in English, with its code and arguments. */
        AnswerText: {
            /** @description In English. */
            text: string;
            /** @description Its code in the catalogue, if it has one. */
            text_code?: string | null;
            /** @description What the message is filled in with. */
            text_args?: {
                [key: string]: components["schemas"]["Argument"];
            };
        };
        /** @description A lead's request to run one command outside the sandbox. */
        Approval: {
            /** @description The session that asks. */
            session: string;
            /** @description Where the command would run. */
            folder: string;
            /** @description All of the command. */
            command: string;
        };
        /** @description A value that a message is filled in with. */
        Argument: number | string | components["schemas"]["Text"][] | components["schemas"]["Text"];
        /** @description Who asked for something, and is owed the answer. */
        Asker: "run" | {
            /** @description The lead, by this call of its latest reply. */
            call: number;
        } | {
            /** @description A person, by this command. */
            command: string;
        };
        /** @description Work for a sub-agent. */
        Assignment: {
            /** @description The new run. */
            run_id: components["schemas"]["RunId"];
            /** @description Who answers for it. */
            parent: components["schemas"]["AgentId"];
            /** @description The sub-agent's role. */
            role: string;
            /** @description A line for people to know it by. */
            title: string;
            /** @description All that the sub-agent is told: a task, a brief, or the reason for a send-back. */
            text: string;
            /** @description Where the result goes. */
            origin: components["schemas"]["Origin"];
            /** @description Whether it only carries on the run before, which failed. */
            resumed?: boolean;
        };
        /** @description A goal at one revision. */
        Binding: {
            /** @description The goal. */
            goal_id: components["schemas"]["GoalId"];
            /**
             * Format: int32
             * @description The revision.
             */
            goal_revision: number;
        };
        /** @description All that a background sub-agent is told. */
        Brief: {
            /** @description A line for people to know it by. */
            title: string;
            /** @description What to do, with its background and purpose. */
            task: string;
            /** @description What to keep to. */
            constraints?: string[];
            /** @description What the work is judged by. */
            acceptance_criteria: string[];
        };
        /** @description A text in English, with its code and arguments, if there is one. */
        BrokenText: {
            /** @description In English. */
            broken?: string | null;
            /** @description Its code in the catalogue, if it has one. */
            broken_code?: string | null;
            /** @description What the message is filled in with. */
            broken_args?: {
                [key: string]: components["schemas"]["Argument"];
            };
        };
        /** @description A model's request to run a tool, and what came of it. */
        Call: {
            /** @description The tool's name. */
            name: string;
            /** @description The start of the argument that says most about it. */
            subject: string;
            /** @description Its arguments, except those that `diff` shows. */
            arguments: components["schemas"]["CallArgument"][];
            /** @description What an `edit` or `write` asks to change, as lines that each start with a space, `-` or `+`. */
            diff?: string | null;
            /** @description How far it has come. */
            progress: components["schemas"]["CallProgress"];
        };
        /** @description One argument of a call. Arguments that are not a JSON object come whole, under the name `arguments`. */
        CallArgument: {
            /** @description Its name. */
            name: string;
            /** @description A string as it is, and anything else as JSON. */
            value: string;
        };
        /** @description How far a call has come. */
        CallProgress: {
            /** @description Where it stands. */
            status: components["schemas"]["CallStatus"];
            sub_agent?: components["schemas"]["AgentId"] | null;
            /** @description All that the tool said, once it has ended. */
            output: string;
            error?: components["schemas"]["Text"] | null;
            /**
             * Format: int64
             * @description How long it took.
             */
            ms: number;
        };
        /**
         * @description Where a call stands.
         * @enum {string}
         */
        CallStatus: "pending" | "running" | "completed" | "failed";
        /** @description Sessions and runs in this process. */
        Census: {
            /** @description Sessions at work. */
            sessions: number;
            /** @description Sub-agents at work. */
            subagents: number;
            /** @description Sub-agents that wait for a slot. */
            queued_subagents: number;
            /** @description Runs that have ended since the process started, by how. */
            runs: {
                [key: string]: number;
            };
        };
        /** @description One merge into the workspace, or all that the lead's tools and commands did in one run. */
        Change: {
            /** @description Its id. */
            change_id: string;
            /**
             * Format: int64
             * @description When it was made, in milliseconds since 1970.
             */
            at: number;
            /** @description Whose work it is. */
            agent_id: components["schemas"]["AgentId"];
            /** @description The title of a sub-agent's run. It is empty for the lead. */
            title: string;
            /** @description The name of the goal that it closed. */
            goal?: string | null;
            /** @description Whether it has been taken back. */
            undone: boolean;
            /** @description Its files. Those of a lead's run are listed once the run has ended. */
            changes: components["schemas"]["Changes"];
        };
        /** @description A session's changes. */
        ChangeList: {
            /** @description Newest first, without patches. */
            changes: components["schemas"]["Change"][];
        };
        /** @description What a stage holds, or what a merge or a run of the lead changed. */
        Changes: {
            /** @description The changed files, by path. */
            files: components["schemas"]["FileChange"][];
            /** @description The changes to ignored paths, which are summed up instead of shown. */
            ignored?: components["schemas"]["IgnoredChange"][];
            /** @description The changes that do not land with the rest, and why. */
            left_out?: components["schemas"]["Conflict"][];
            /** @description Identifies this exact diff. */
            fingerprint: string;
        };
        ChatChoice: {
            /** Format: int32 */
            index: number;
            message: components["schemas"]["ChatWords"];
            finish_reason: string;
        };
        /** @description A part of an answer. */
        ChatChunk: components["schemas"]["ChatEnvelope"] & {
            object: string;
            choices: components["schemas"]["ChatDelta"][];
            usage?: components["schemas"]["ChatUsage"] | null;
        };
        /** @description A whole answer. */
        ChatCompletion: components["schemas"]["ChatEnvelope"] & {
            object: string;
            choices: components["schemas"]["ChatChoice"][];
            usage: components["schemas"]["ChatUsage"];
        };
        ChatContent: string | components["schemas"]["ChatPart"][];
        ChatDelta: {
            /** Format: int32 */
            index: number;
            delta: components["schemas"]["ChatWords"];
            finish_reason?: string | null;
        };
        /** @description What all the parts of one answer share. */
        ChatEnvelope: {
            id: string;
            /** Format: int64 */
            created: number;
            model: string;
        };
        ChatFile: {
            filename?: string | null;
            /** @description Base64, with or without the start of a `data:` URL. */
            file_data?: string | null;
        };
        ChatImage: {
            /** @description A Base64 `data:` URL. */
            url: string;
        };
        /** @description One message of a chat. */
        ChatMessage: {
            role: components["schemas"]["ChatRole"];
            content?: components["schemas"]["ChatContent"] | null;
        };
        ChatPart: {
            text: string;
            /** @enum {string} */
            type: "text";
        } | {
            refusal: string;
            /** @enum {string} */
            type: "refusal";
        } | {
            image_url: components["schemas"]["ChatImage"];
            /** @enum {string} */
            type: "image_url";
        } | {
            file: components["schemas"]["ChatFile"];
            /** @enum {string} */
            type: "file";
        };
        /** @description A chat so far. Other fields, such as `model`, `temperature` and `tools`, are accepted and have no effect. */
        ChatRequest: {
            /** @description They end with the user's. */
            messages: components["schemas"]["ChatMessage"][];
            /** @description Whether to send the answer in chunks, as it is written. */
            stream?: boolean | null;
            stream_options?: components["schemas"]["ChatStreamOptions"] | null;
        };
        /** @enum {string} */
        ChatRole: "system" | "developer" | "user" | "assistant" | "tool" | "function";
        ChatStreamOptions: {
            /** @description Whether a last chunk gives the tokens spent. */
            include_usage?: boolean | null;
        };
        /** @description The tokens of the lead's and all its sub-agents' replies. */
        ChatUsage: {
            /** Format: int64 */
            prompt_tokens: number;
            /** Format: int64 */
            completion_tokens: number;
            /** Format: int64 */
            total_tokens: number;
        };
        ChatWords: {
            role?: string | null;
            content?: string | null;
        };
        /** @description How a check command went. */
        CheckOutcome: {
            /** @description Whether it exited with 0. */
            passed: boolean;
            /** @description Its output and exit status, or why it has none. */
            output: string;
            /** @description Identifies the files under the stage when it ran. On any others, it has to pass again. */
            parent_state?: string | null;
        };
        /** @description A shell command whose output is part of a message. */
        CommandLine: {
            /** @description The byte of the text at which its output goes. */
            at: number;
            /** @description The command. */
            command: string;
        };
        /** @description A file that could not be merged. */
        Conflict: components["schemas"]["ReasonText"] & {
            /** @description From the workspace's root. */
            path: string;
        };
        /** @description Text, with any images that go with it. */
        Content: {
            /** @description The text. */
            text: string;
            /** @description The images. */
            images?: components["schemas"]["Image"][];
        };
        /**
         * @description What happens to a history that outgrows its context.
         * @enum {string}
         */
        ContextMode: "summarize" | "trim" | "off";
        /** @description An answer to a request for permission. */
        Decision: {
            /** @description Whether the command runs, with all your rights. */
            allow: boolean;
        };
        /**
         * @description How much of a session a feed shows.
         * @enum {string}
         */
        Detail: "everything" | "replies";
        /** @description The unmerged work on a goal. */
        Diff: components["schemas"]["Changes"] & {
            /** @description The run that made it, which a review names. */
            run_id: components["schemas"]["RunId"];
        };
        /** @description A span that has yet to end. */
        Doing: {
            /** @description What it is spent on. */
            kind: components["schemas"]["SpanKind"];
            /**
             * Format: int64
             * @description Its start.
             */
            from: number;
            /**
             * Format: int64
             * @description When a backoff will be over.
             */
            until?: number | null;
            /**
             * Format: int64
             * @description When the wait for a permit began that came before this model call.
             */
            waited_from?: number | null;
        };
        /** @description How the work that led to a rest went. */
        Ending: {
            /** @enum {string} */
            kind: "done";
        } | {
            /** @enum {string} */
            kind: "cancelled";
        } | (components["schemas"]["ErrorText"] & {
            /** @enum {string} */
            kind: "failed";
        });
        Entry: (components["schemas"]["Event"] & {
            /**
             * Format: int64
             * @description Its position, counted from 1 without gaps.
             */
            seq: number;
            /**
             * Format: int64
             * @description When it happened, in milliseconds since 1970.
             */
            at: number;
            /** @description Whom it is about. */
            agent: components["schemas"]["AgentId"];
        }) & {
            /** @description The name of the tool whose call it starts or ends. */
            tool?: string | null;
            notice?: components["schemas"]["Notice"] | null;
            /** @description The changes that a merge or the lead's turn has just left out. */
            left_out?: components["schemas"]["Conflict"][] | null;
            spending?: components["schemas"]["Spending"] | null;
        };
        /**
         * @description What kind of error it is. Each has one HTTP status.
         * @enum {string}
         */
        ErrorCode: "invalid" | "unauthorized" | "not_found" | "method_not_allowed" | "timeout" | "refused" | "too_large" | "busy" | "internal" | "failed" | "misconfigured" | "unavailable";
        /** @description A text in English, with its code and arguments. */
        ErrorText: {
            /** @description In English. */
            error: string;
            /** @description Its code in the catalogue, if it has one. */
            error_code?: string | null;
            /** @description What the message is filled in with. */
            error_args?: {
                [key: string]: components["schemas"]["Argument"];
            };
        };
        /** @description Something that happened in a session. */
        Event: {
            command: string;
            message: components["schemas"]["UserMessage"];
            /** @enum {string} */
            type: "user_said";
        } | {
            text: string;
            source: components["schemas"]["Source"];
            wakes: boolean;
            /** @enum {string} */
            type: "posted";
        } | {
            /** @enum {string} */
            type: "command_lines_started";
        } | {
            outputs: string[];
            /** @enum {string} */
            type: "command_lines_ended";
        } | {
            allowance: number;
            /** @enum {string} */
            type: "delivered";
        } | {
            goal_id: components["schemas"]["GoalId"];
            text: string;
            /** Format: int64 */
            ended?: number;
            /** @enum {string} */
            type: "result_shown";
        } | {
            /** @description The new run. */
            run_id: components["schemas"]["RunId"];
            /** @description Who answers for it. */
            parent: components["schemas"]["AgentId"];
            /** @description The sub-agent's role. */
            role: string;
            /** @description A line for people to know it by. */
            title: string;
            /** @description All that the sub-agent is told: a task, a brief, or the reason for a send-back. */
            text: string;
            /** @description Where the result goes. */
            origin: components["schemas"]["Origin"];
            /** @description Whether it only carries on the run before, which failed. */
            resumed?: boolean;
            /** @enum {string} */
            type: "run_queued";
        } | {
            run_id: components["schemas"]["RunId"];
            /** @enum {string} */
            type: "run_started";
        } | {
            role: string;
            handoff: boolean;
            usage?: components["schemas"]["Usage"] | null;
            /** @enum {string} */
            type: "lead_chosen";
        } | {
            id: string;
            prefix: components["schemas"]["Prefix"];
            /** @enum {string} */
            type: "prefix_defined";
        } | {
            id: string;
            model: string;
            /** @enum {string} */
            type: "prefix_chosen";
        } | {
            fingerprint: string;
            /** @enum {string} */
            type: "context_known";
        } | {
            /** @description In English. */
            error: string;
            /** @description Its code in the catalogue, if it has one. */
            error_code?: string | null;
            /** @description What the message is filled in with. */
            error_args?: {
                [key: string]: components["schemas"]["Argument"];
            };
            /** Format: int64 */
            delay_ms: number;
            timing: components["schemas"]["Timing"];
            /**
             * Format: int64
             * @description If the model is taken to be down, how much longer it is waited for.
             */
            outage_left_ms?: number | null;
            usage?: components["schemas"]["Usage"] | null;
            /** @enum {string} */
            type: "retrying";
        } | {
            /** @description In English. */
            error: string;
            /** @description Its code in the catalogue, if it has one. */
            error_code?: string | null;
            /** @description What the message is filled in with. */
            error_args?: {
                [key: string]: components["schemas"]["Argument"];
            };
            parts: components["schemas"]["Withdrawal"][];
            usage: components["schemas"]["Usage"];
            /** @enum {string} */
            type: "withdrawn";
        } | {
            reply: components["schemas"]["Reply"];
            usage: components["schemas"]["Usage"];
            timing: components["schemas"]["Timing"];
            allowance: number;
            truncated?: boolean;
            /** @description The reply came from the result cache, not from a model. */
            cached?: boolean;
            /**
             * Format: int32
             * @description Stands for the model with its address and key. Only the session's first reply from them has it.
             */
            endpoint?: number | null;
            /** @enum {string} */
            type: "replied";
        } | {
            call: number;
            before?: string | null;
            /** @enum {string} */
            type: "call_started";
        } | {
            call: number;
            content: components["schemas"]["Content"];
            /** Format: int64 */
            ms: number;
            failed?: boolean;
            seen?: components["schemas"]["SeenFile"] | null;
            /** @enum {string} */
            type: "call_ended";
        } | {
            calls: number[];
            /** @enum {string} */
            type: "calls_reopened";
        } | {
            path: string;
            /** @description The path from which to download the file as it was then. Events of version 1 have none. */
            copy?: string | null;
            /** @enum {string} */
            type: "file_sent";
        } | {
            goal_id: components["schemas"]["GoalId"];
            /** Format: int32 */
            revision: number;
            fields: components["schemas"]["GoalFields"];
            /** @enum {string} */
            type: "goal_set";
        } | {
            goal_id: components["schemas"]["GoalId"];
            /** @enum {string} */
            type: "reminded";
        } | {
            goal_id: components["schemas"]["GoalId"];
            /** @enum {string} */
            type: "recommended";
        } | {
            goal_id: components["schemas"]["GoalId"];
            accepted: boolean;
            /** @enum {string} */
            type: "goal_closed";
        } | {
            goal_id: components["schemas"]["GoalId"];
            /** Format: int32 */
            revision: number;
            fields: components["schemas"]["GoalFields"];
            /** @enum {string} */
            type: "goal_reopened";
        } | {
            /** @enum {string} */
            type: "check_started";
        } | {
            outcome: components["schemas"]["CheckOutcome"];
            retry: boolean;
            /** @enum {string} */
            type: "check_ended";
        } | {
            changes: components["schemas"]["Changes"];
            /** @enum {string} */
            type: "recheck_started";
        } | {
            outcome: components["schemas"]["CheckOutcome"];
            /** @enum {string} */
            type: "recheck_ended";
        } | {
            paths: string[];
            text: string;
            /** @enum {string} */
            type: "rebased";
        } | {
            change_id: string;
            /** @enum {string} */
            type: "files_changed";
        } | {
            change_id: string;
            changes: components["schemas"]["Changes"];
            /** @enum {string} */
            type: "change_listed";
        } | {
            /** @description Names it for an undo. */
            id: string;
            /** @description The workspace's own plan. */
            plan: unknown;
            /** @description What it lands. */
            changes: components["schemas"]["Changes"];
            /** @description Who is told how it went. */
            asker: components["schemas"]["Asker"];
            goal_id?: components["schemas"]["GoalId"] | null;
            /** @description The change that it undoes or redoes, if any. */
            undoes?: string | null;
            /** @enum {string} */
            type: "merge_planned";
        } | {
            conflicts: components["schemas"]["Conflict"][];
            /** @enum {string} */
            type: "merge_ended";
        } | {
            /** @description In English. */
            reason: string;
            /** @description Its code in the catalogue, if it has one. */
            reason_code?: string | null;
            /** @description What the message is filled in with. */
            reason_args?: {
                [key: string]: components["schemas"]["Argument"];
            };
            /** @description The status that it ends with. On the lead, `cancelled` and `out_of_budget` stop the whole tree. */
            status: components["schemas"]["Status"];
            /** @enum {string} */
            type: "stopping";
        } | {
            /** @description In English. */
            error?: string | null;
            /** @description Its code in the catalogue, if it has one. */
            error_code?: string | null;
            /** @description What the message is filled in with. */
            error_args?: {
                [key: string]: components["schemas"]["Argument"];
            };
            run_id: components["schemas"]["RunId"];
            status: components["schemas"]["Status"];
            changes: components["schemas"]["Changes"];
            /** @enum {string} */
            type: "run_ended";
        } | {
            /** @enum {string} */
            type: "resumed";
        } | {
            /** @enum {string} */
            type: "compaction_asked";
        } | {
            dropped: number;
            preface: string[];
            usage?: components["schemas"]["Usage"] | null;
            /** @enum {string} */
            type: "compacted";
        } | {
            /** @description In English. */
            text: string;
            /** @description Its code in the catalogue, if it has one. */
            text_code?: string | null;
            /** @description What the message is filled in with. */
            text_args?: {
                [key: string]: components["schemas"]["Argument"];
            };
            command: string;
            refused: boolean;
            /** @enum {string} */
            type: "command_ended";
        } | {
            ending: components["schemas"]["Ending"];
            open_goals: number;
            /** @enum {string} */
            type: "rested";
        };
        /** @description The text of a slash command's file, with its arguments filled in. */
        Expansion: {
            /** @description The text, without its command lines. */
            text: string;
            /** @description Those, in order. */
            command_lines: components["schemas"]["CommandLine"][];
        };
        /** @description The body of every error. */
        Failure: {
            error: components["schemas"]["MessageText"] & {
                code: components["schemas"]["ErrorCode"];
            };
        };
        /** @description One setting. */
        Field: components["schemas"]["Kind"] & {
            /** @description Its name. */
            key: string;
            /** @description What people call it. */
            label: components["schemas"]["Label"];
            /** @description `general`, `model` or `concurrency`. */
            category: string;
        };
        /** @description One file of a diff. */
        FileChange: {
            /** @description From the workspace's root. */
            path: string;
            /** @description A word such as `added`, `modified` or `deleted`. */
            change: string;
            /** @description Lines added. */
            added: number;
            /** @description Lines removed. */
            removed: number;
            /** @description A unified diff. The journal leaves out those of long diffs and of blocking runs. */
            patch?: string | null;
        };
        /**
         * Format: binary
         * @description A file's bytes.
         */
        FileContent: string;
        /** @description Something wrong in a file, or worth a note. */
        FileProblem: components["schemas"]["MessageText"] & {
            /** @description Which. */
            file: string;
            /** @description Where, counted from 1. */
            line: number;
        };
        /** @description What the lead writes down about a goal. */
        GoalFields: {
            /** @description Short, and unique among the open goals. */
            name: string;
            /** @description What the user wants. */
            intent: string;
            /** @description How to tell that it is done. */
            done: string;
            /** @description What it covers. */
            scope?: string | null;
            /** @description Constraints and background. */
            additional_context?: string | null;
        };
        /** @description A goal, such as `goal-5d41f0`. */
        GoalId: string;
        /** @description An open goal, and where its work stands. */
        GoalOverview: components["schemas"]["GoalFields"] & {
            /** @description Its id. */
            goal_id: components["schemas"]["GoalId"];
            /**
             * Format: int32
             * @description Its revision.
             */
            revision: number;
            /** @description Where its work stands. */
            state: components["schemas"]["GoalState"];
            agent_id?: components["schemas"]["AgentId"] | null;
            run_id?: components["schemas"]["RunId"] | null;
            brief?: components["schemas"]["Brief"] | null;
        };
        /**
         * @description Where the work on a goal stands.
         * @enum {string}
         */
        GoalState: "unowned" | "working" | "in_review" | "awaiting_user" | "conflict" | "accepted" | "dropped";
        /** @description Something that happened to a goal. */
        GoalStep: components["schemas"]["GoalStepKind"] & {
            /**
             * Format: int64
             * @description When, in milliseconds since 1970.
             */
            at: number;
            /**
             * Format: int32
             * @description The goal's revision then.
             */
            revision: number;
        };
        /** @description What can happen to a goal. */
        GoalStepKind: {
            intent: string;
            done: string;
            /** @enum {string} */
            kind: "set";
        } | {
            title: string;
            /** @enum {string} */
            kind: "delegated";
        } | {
            reason: string;
            /** @enum {string} */
            kind: "sent_back";
        } | {
            /** @enum {string} */
            kind: "resumed";
        } | {
            message: string;
            /** @enum {string} */
            kind: "steered";
        } | {
            status: components["schemas"]["Status"];
            error?: components["schemas"]["Text"] | null;
            /** @enum {string} */
            kind: "finished";
        } | {
            /** @enum {string} */
            kind: "recommended";
        } | {
            passed: boolean;
            /** @enum {string} */
            kind: "rechecked";
        } | {
            paths: string[];
            /** @enum {string} */
            kind: "conflict";
        } | {
            /** @enum {string} */
            kind: "accepted";
        } | {
            /** @enum {string} */
            kind: "dropped";
        } | {
            /** @enum {string} */
            kind: "reopened";
        };
        /** @description One thing that the user wants or wanted. */
        GoalView: {
            /** @description Its id. */
            id: components["schemas"]["GoalId"];
            /**
             * Format: int64
             * @description Sorts goals by when they were opened.
             */
            order: number;
            /**
             * Format: int32
             * @description Rises whenever a field changes.
             */
            revision: number;
            /** @description What it is. */
            fields: components["schemas"]["GoalFields"];
            /** @description Where its work stands. */
            state: components["schemas"]["GoalState"];
            agent_id?: components["schemas"]["AgentId"] | null;
            run_id?: components["schemas"]["RunId"] | null;
            brief?: components["schemas"]["Brief"] | null;
            /** @description Whether the lead would accept the work, and waits for a person to. */
            recommended: boolean;
            /** @description The files that kept the work from being merged. */
            conflicts: components["schemas"]["Conflict"][];
            merged?: components["schemas"]["Changes"] | null;
        };
        /** @description Proof that the server answers. */
        Health: {
            /** @description The version of depute. */
            version: string;
        };
        /** @description The parts of a view that grow with every step. */
        History: {
            /** @description Each agent's transcript. The lead's is the conversation. */
            transcripts: {
                [key: string]: components["schemas"]["Item"][];
            };
            /** @description What each agent has spent its time on. */
            spans: {
                [key: string]: components["schemas"]["Span"][];
            };
            /** @description What has become of each goal. */
            goal_steps: {
                [key: string]: components["schemas"]["GoalStep"][];
            };
            /** @description The times on the work clock at which the session paused. */
            pauses: number[];
        };
        /** @description What was done to the ignored files in one top folder, or to one ignored file at the root. */
        IgnoredChange: {
            /** @description From the workspace's root. A folder's ends with `/`. */
            path: string;
            /** @description New files. */
            added: number;
            /** @description Files that were overwritten. */
            modified: number;
            /** @description Files that were deleted. */
            deleted: number;
            /**
             * Format: int64
             * @description The size of what was written.
             */
            bytes: number;
            /** @description The first hundred of the files that were overwritten or deleted, without line counts or patches. */
            replaced: components["schemas"]["FileChange"][];
        };
        /** @description A picture for a model to look at. */
        Image: {
            /** @description Such as `image/png`. */
            media_type: string;
            /** @description The file, in standard Base64. */
            base64: string;
        };
        /** @description One thing in an agent's transcript. */
        Item: components["schemas"]["ItemKind"] & {
            /**
             * Format: int64
             * @description The position of the journal entry that it comes from. One entry may add items of several kinds.
             */
            seq: number;
            /**
             * Format: int64
             * @description When it happened, in milliseconds since 1970.
             */
            at: number;
        };
        /** @description What a transcript can hold. */
        ItemKind: {
            command: string;
            text: string;
            attachments: string[];
            speaker?: string | null;
            reply_to?: string | null;
            /** @enum {string} */
            kind: "message";
        } | {
            how: components["schemas"]["TaskKind"];
            title: string;
            text: string;
            brief?: components["schemas"]["Brief"] | null;
            /** @enum {string} */
            kind: "task";
        } | {
            text: string;
            /** @enum {string} */
            kind: "note";
        } | {
            text: string;
            calls: components["schemas"]["Call"][];
            /** @enum {string} */
            kind: "reply";
        } | {
            path: string;
            download: string;
            /** @enum {string} */
            kind: "file";
        } | {
            error: components["schemas"]["Text"];
            /** Format: int64 */
            delay_ms: number;
            /** @enum {string} */
            kind: "retry";
        } | {
            notice: components["schemas"]["Notice"];
            /** @enum {string} */
            kind: "notice";
        } | {
            role: string;
            /** @enum {string} */
            kind: "lead_chosen";
        } | {
            /** @enum {string} */
            kind: "compacted";
        } | {
            /** @enum {string} */
            kind: "rechecking";
        } | {
            outcome: components["schemas"]["CheckOutcome"];
            /** @enum {string} */
            kind: "check";
        } | {
            status: components["schemas"]["Status"];
            error?: components["schemas"]["Text"] | null;
            /** Format: int64 */
            ms: number;
            usage: components["schemas"]["Usage"];
            changes: components["schemas"]["Changes"];
            /** @enum {string} */
            kind: "ended";
        } | {
            by: components["schemas"]["AgentId"];
            paths: components["schemas"]["Conflict"][];
            is_in_answer: boolean;
            /** @enum {string} */
            kind: "left_out";
        } | {
            goal_id: components["schemas"]["GoalId"];
            accepted: boolean;
            /** @enum {string} */
            kind: "goal_closed";
        } | {
            command: string;
            text: components["schemas"]["Text"];
            refused: boolean;
            reversed: boolean;
            /** @enum {string} */
            kind: "answer";
        } | {
            /** @enum {string} */
            kind: "cancelled";
        } | {
            ending: components["schemas"]["Ending"];
            open_goals: number;
            /** @enum {string} */
            kind: "rested";
        };
        /** @description The values that a setting takes. */
        Kind: {
            /**
             * Format: int64
             * @description The least that it may be, apart from 0.
             */
            min: number;
            /**
             * Format: int64
             * @description The most.
             */
            max: number;
            /** @description Those that a front end offers. */
            options: number[];
            /**
             * Format: int64
             * @description None means that it follows something else.
             */
            default?: number | null;
            /** @enum {string} */
            type: "limit";
        } | {
            /** @description Each with its label. */
            options: [
                string,
                {
                    en: string;
                    zh: string;
                }
            ][];
            /** @description One of them. */
            default: string;
            /** @enum {string} */
            type: "choice";
        } | {
            /** @enum {string} */
            type: "model";
        };
        Label: {
            en: string;
            zh: string;
        };
        /** @description A lane's state, and its totals since the process began. */
        LaneFigures: {
            /** @description Requests under way. */
            in_flight: number;
            /** @description Calls waiting for room. Those in backoff are not counted. */
            waiting: number;
            /** @description The most that may be in flight; 0 is no limit. */
            limit: number;
            /**
             * Format: int64
             * @description Calls that got a reply.
             */
            calls: number;
            /**
             * Format: int64
             * @description Requests that a provider had no room for.
             */
            rejections: number;
            /**
             * Format: int64
             * @description Those of the last minute.
             */
            recent_rejections: number;
            /** @description Tokens spent. */
            usage: components["schemas"]["Usage"];
            /**
             * Format: double
             * @description The time that requests waited before they started.
             */
            queue_seconds: number;
            /**
             * Format: int64
             * @description Requests started, retries included.
             */
            queue_count: number;
        };
        /**
         * @description A language of the front ends.
         * @enum {string}
         */
        Language: "en" | "zh";
        /** @description A model that a chat client can choose. */
        ListedModel: {
            id: string;
            object: string;
            /** Format: int64 */
            created: number;
            owned_by: string;
        };
        /** @description The holder of a token. */
        Me: components["schemas"]["ModelProblemText"] & {
            /** @description Their name. */
            name: string;
            /** @description The folder that their agents work in. */
            workspace: string;
            /** @description The model that their lead calls, if one can be used. */
            model?: string | null;
            /** @description The largest file that they may upload. */
            max_file_bytes: number;
        };
        /** @description A merge that has been decided. */
        Merge: {
            /** @description Names it for an undo. */
            id: string;
            /** @description The workspace's own plan. */
            plan: unknown;
            /** @description What it lands. */
            changes: components["schemas"]["Changes"];
            /** @description Who is told how it went. */
            asker: components["schemas"]["Asker"];
            goal_id?: components["schemas"]["GoalId"] | null;
            /** @description The change that it undoes or redoes, if any. */
            undoes?: string | null;
        };
        /** @description A text in English, with its code and arguments. */
        MessageText: {
            /** @description In English. */
            message: string;
            /** @description Its code in the catalogue, if it has one. */
            message_code?: string | null;
            /** @description What the message is filled in with. */
            message_args?: {
                [key: string]: components["schemas"]["Argument"];
            };
        };
        /** @description The models that a chat client can choose. */
        ModelList: {
            object: string;
            data: components["schemas"]["ListedModel"][];
        };
        /** @description A text in English, with its code and arguments, if there is one. */
        ModelProblemText: {
            /** @description In English. */
            model_problem?: string | null;
            /** @description Its code in the catalogue, if it has one. */
            model_problem_code?: string | null;
            /** @description What the message is filled in with. */
            model_problem_args?: {
                [key: string]: components["schemas"]["Argument"];
            };
        };
        /** @description Provider output that is kept verbatim and goes back only to the model that wrote it. */
        Native: {
            /** @description The author, as `provider/model`. */
            model: string;
            /** @description In a shape that only that model's wire format reads. */
            data: unknown;
        };
        /** @description A message for the lead. */
        NewMessage: {
            /** @description The words. */
            text: string;
            /** @description Paths in your workspace. The model is shown those that are images. */
            attachments?: string[];
            /** @description Whether to answer only once the session is at rest. */
            wait?: boolean;
        };
        /** @description A judgement of the work on a goal. */
        NewReview: {
            verdict: components["schemas"]["Verdict"];
            /** @description Why. A send-back needs one. */
            reason?: string | null;
            run_id?: components["schemas"]["RunId"] | null;
            /**
             * @description Whether to answer only once it is carried out. An accept can take as long as the work's check.
             * @default true
             */
            wait?: boolean | null;
        };
        /** @description Something that a person must hear of, even while other work goes on. Each is told once. */
        Notice: {
            /** @description The cause. */
            error: components["schemas"]["Text"];
            /** @enum {string} */
            kind: "failed";
        } | {
            /** @description Its latest error. */
            error: components["schemas"]["Text"];
            /**
             * Format: int64
             * @description How much longer it is waited for.
             */
            minutes: number;
            /** @enum {string} */
            kind: "outage";
        } | {
            /** @description Whose conversation. */
            agent: components["schemas"]["AgentId"];
            /** @description The refusal. */
            error: components["schemas"]["Text"];
            /** @enum {string} */
            kind: "withdrawn";
        };
        /** @description A command that waits for your permission. */
        OpenApproval: components["schemas"]["Approval"] & {
            /** @description What your answer names. */
            id: string;
        };
        /** @description A text in English, with its code and arguments, if there is one. */
        OptionalErrorText: {
            /** @description In English. */
            error?: string | null;
            /** @description Its code in the catalogue, if it has one. */
            error_code?: string | null;
            /** @description What the message is filled in with. */
            error_args?: {
                [key: string]: components["schemas"]["Argument"];
            };
        };
        /** @description What a sub-agent's run is for. */
        Origin: {
            /** @description The call in the parent's latest reply that it answers. */
            call: number;
            /** @enum {string} */
            kind: "blocking";
        } | {
            /** @description The goal, at the revision that it was briefed on. */
            binding: components["schemas"]["Binding"];
            /** @description A command that must pass in its stage. */
            check?: string | null;
            /** @description Whether it redoes the work of the run before. */
            send_back: boolean;
            /** @enum {string} */
            kind: "background";
        };
        /** @description How a session came to rest. */
        Outcome: {
            /** @description The lead's last word: its latest reply, unless that only narrated tool calls. It is empty if there is none. */
            answer: string;
            /** @description All that the lead said since the command, narration included. */
            replies: string[];
            /** @description How its work ended. */
            ending: components["schemas"]["Ending"];
            /** @description How many goals are still open. */
            open_goals: number;
        };
        /** @description A session's runs, goals and usage. */
        Overview: components["schemas"]["SessionSummary"] & {
            /**
             * Format: int64
             * @description The position of the journal that this reflects.
             */
            position: number;
            /** @description How its work so far has ended. */
            ending: components["schemas"]["Ending"];
            /** @description Tokens and cost of the whole tree. */
            usage: components["schemas"]["Usage"];
            /** @description The open goals. */
            goals: components["schemas"]["GoalOverview"][];
            /** @description Every run record, in the order asked for. */
            runs: components["schemas"]["Run"][];
        };
        /** @description A user's own model, which their calls use in place of the shared one. */
        PersonalModel: {
            /** @description As `provider/model`. */
            model: string;
            /** @description Where to reach it, if not at the provider's usual address. */
            base_url?: string | null;
            /** @description Their key. It is encrypted at rest, and never given back. */
            api_key: string;
        };
        /** @description A personal model without its key. */
        PersonalModelInfo: {
            /** @description As `provider/model`. */
            model: string;
            /** @description Where it is reached, if not at the provider's usual address. */
            base_url?: string | null;
        };
        /** @description What starts every request of a conversation. */
        Prefix: {
            /** @description The system message. */
            system: string;
            /** @description The tools on offer. */
            tools: components["schemas"]["ToolSpec"][];
        };
        /** @description A text in English, with its code and arguments. */
        ReasonText: {
            /** @description In English. */
            reason: string;
            /** @description Its code in the catalogue, if it has one. */
            reason_code?: string | null;
            /** @description What the message is filled in with. */
            reason_args?: {
                [key: string]: components["schemas"]["Argument"];
            };
        };
        /** @description Proof that a command is stored. */
        Receipt: {
            /** @description The id that its `user_said` or `command_ended` event carries. */
            command: string;
            /**
             * Format: int64
             * @description All that it leads to comes after this position of the journal.
             */
            position: number;
        };
        /** @description Finished work that is being checked again, because the files under it have changed. */
        Recheck: {
            goal_id?: components["schemas"]["GoalId"] | null;
            /** @description Whose work it is. */
            agent_id: components["schemas"]["AgentId"];
            /**
             * Format: int64
             * @description When the check began, in milliseconds since 1970.
             */
            since: number;
        };
        /** @description What a model said. */
        Reply: {
            /** @description The words meant for the reader. */
            text?: string;
            /** @description The tools that it wants run. */
            calls?: components["schemas"]["ToolCall"][];
            native?: components["schemas"]["Native"] | null;
        };
        /** @description Which change to undo or redo. */
        Reversal: {
            /** @description By default an undo takes the latest change, and a redo the one that was undone last. */
            change_id?: string | null;
        };
        /**
         * @description Who may merge background work that changes files.
         * @enum {string}
         */
        Reviewer: "lead" | "user";
        /** @description The definition of an agent. */
        Role: components["schemas"]["BrokenText"] & {
            /** @description What `role` arguments call it. */
            name: string;
            /** @description When to choose it. */
            description: string;
            /** @description The tools that it may use, if not all of its parent's. */
            tools?: string[] | null;
            /** @description Tools that it may never use. */
            disallowed_tools: string[];
            /** @description The roles that its sub-agents may have, if not any. */
            sub_agent_roles?: string[] | null;
            /** @description Roles that its sub-agents may never have. */
            disallowed_sub_agent_roles?: string[];
            /** @description The skills whose instructions are part of its prompt. */
            skills?: string[];
            /** @description `provider/model` or an alias, if not its parent's. */
            model?: string | null;
            /** @description Whether it talks to the user. */
            lead: boolean;
            /** @description Whether its answers are reused while all that they rest on is unchanged. Only for read-only roles. */
            cache: boolean;
            /** @description The file that defines it. */
            source: string;
        };
        /** @description The roles in force in a workspace. */
        Roles: {
            /** @description By name. */
            roles: components["schemas"]["Role"][];
            /** @description What is wrong in their files, or in those of instructions, skills and commands. */
            problems: components["schemas"]["FileProblem"][];
        };
        /** @description One stretch of an agent's work. Its serialised form is the run record. */
        Run: components["schemas"]["OptionalErrorText"] & {
            /** @description Its id. */
            run_id: components["schemas"]["RunId"];
            /** @description Whose it is. */
            agent_id: components["schemas"]["AgentId"];
            /** @description The conversation that it is part of: a sub-agent's id, or for the lead the session's name. */
            child_session_id: string;
            previous_run_id?: components["schemas"]["RunId"] | null;
            /** @description The conversation of the agent that started it. */
            parent_session_id?: string | null;
            parent_run_id?: components["schemas"]["RunId"] | null;
            progress_binding?: components["schemas"]["Binding"] | null;
            /** @description Where it stands. */
            status: components["schemas"]["Status"];
            /** @description The agent's role. */
            role: string;
            /** @description A line for people to know it by. */
            title: string;
            /**
             * Format: int64
             * @description When it was asked for, in milliseconds since 1970.
             */
            queued_at: number;
            /**
             * Format: int64
             * @description When it began.
             */
            started_at?: number | null;
            /**
             * Format: int64
             * @description When it ended.
             */
            ended_at?: number | null;
            /**
             * Format: int32
             * @description Its model calls.
             */
            steps: number;
            /** @description Their tokens and cost. */
            usage: components["schemas"]["Usage"];
            /** @description Whether its answer came from the result cache. */
            cached: boolean;
            check?: components["schemas"]["CheckOutcome"] | null;
        };
        /** @description One stretch of an agent's work, such as `run-07b3aa`. */
        RunId: string;
        /** @description One stretch of an agent's work. */
        RunView: {
            /** @description Its id, which a review names. */
            id: components["schemas"]["RunId"];
            /** @description Where it stands. */
            status: components["schemas"]["Status"];
            goal_id?: components["schemas"]["GoalId"] | null;
            /**
             * Format: int64
             * @description When it was asked for, on the work clock.
             */
            from: number;
            /**
             * Format: int64
             * @description When it began, in milliseconds since 1970.
             */
            started_at?: number | null;
            /**
             * Format: int64
             * @description When it ended.
             */
            ended_at?: number | null;
            /**
             * Format: int64
             * @description When an accept last started its check again.
             */
            rechecked_at?: number | null;
            /** @description Its tokens and cost. */
            usage: components["schemas"]["Usage"];
            /** @description The last words of its model. */
            answer: string;
            error?: components["schemas"]["Text"] | null;
            /** @description The command that must pass before it ends. */
            check_command?: string | null;
            check?: components["schemas"]["CheckOutcome"] | null;
            /** @description Identifies the diff that it ended with, or that was checked again. It is empty if there is none. */
            fingerprint: string;
        };
        /** @description A file as an agent last saw it. */
        SeenFile: {
            /** @description From the workspace's root. */
            path: string;
            /**
             * Format: int64
             * @description Of its whole content.
             */
            hash: number;
        };
        /** @description Some of a user's sessions, latest first. */
        SessionPage: {
            /** @description The sessions. */
            sessions: components["schemas"]["SessionSummary"][];
            /** @description Asks for the next page, if there is one. */
            next_cursor?: string | null;
        };
        /** @description How a session as a whole stands. */
        SessionStatus: {
            /** @description Whether work has begun since the last rest. */
            working: boolean;
            /** @description How the work before the last rest ended. */
            ending: components["schemas"]["Ending"];
            /** @description The model calls of the whole tree. */
            spending: components["schemas"]["Spending"];
            /** @description The clock that spans are measured on. */
            clock: components["schemas"]["WorkClock"];
            /**
             * Format: int32
             * @description The sub-agents that are at work now.
             */
            working_sub_agents: number;
            /**
             * Format: int32
             * @description The most that have been at work at once.
             */
            most_sub_agents: number;
            recheck?: components["schemas"]["Recheck"] | null;
            /**
             * Format: int64
             * @description The position at which the session's list of changes to the workspace may last have changed.
             */
            workspace_changed_at: number;
            trouble?: components["schemas"]["Text"] | null;
        };
        /** @description What a list shows of a session. */
        SessionSummary: {
            /** @description Its name. */
            name: string;
            /** @description The start of its first message. */
            title: string;
            /** @description The folder that it works in. */
            folder: string;
            /** @description Whether it is at rest. */
            state: components["schemas"]["Activity"];
            /** @description Whether it crashed the server too often to be resumed unasked. */
            set_aside: boolean;
            /**
             * Format: int64
             * @description When it began, in milliseconds since 1970.
             */
            created_at: number;
            /**
             * Format: int64
             * @description When it last had a command or came to rest.
             */
            updated_at: number;
        };
        /** @description A user's settings, as they are in force. */
        Settings: {
            /** @description Calls in flight on the shared model. 0 is no limit. */
            llm_max_concurrent: number;
            /** @description Calls in flight on the user's own model. */
            llm_max_concurrent_personal: number;
            /** @description Sub-agents that one parent runs at once. Unset, it follows the limit on calls. */
            subagent_max_concurrent?: number | null;
            /**
             * Format: int64
             * @description Tokens in one request. Unset, it is the model's size.
             */
            max_context?: number | null;
            /** @description The shared model, as `provider/model`. Unset, it is the operator's. */
            model?: string | null;
            /** @description How hard the model reasons. */
            thinking_mode: components["schemas"]["Thinking"];
            /** @description What happens to a history that outgrows `max_context`. */
            context_mode: components["schemas"]["ContextMode"];
            /** @description The language of the front ends. */
            language: components["schemas"]["Language"];
            /** @description Who may merge background work. */
            review: components["schemas"]["Reviewer"];
        };
        /** @description The settings to change. Null restores a default. */
        SettingsChanges: {
            /** @description Shared model calls at once */
            llm_max_concurrent?: number | null;
            /** @description Personal model calls at once */
            llm_max_concurrent_personal?: number | null;
            /** @description Sub-agents at once */
            subagent_max_concurrent?: number | null;
            /** @description Model */
            model?: string | null;
            /** @description Maximum context */
            max_context?: number | null;
            /**
             * @description Thinking mode
             * @enum {string|null}
             */
            thinking_mode?: "auto" | "off" | "low" | "medium" | "high" | null;
            /**
             * @description Context mode
             * @enum {string|null}
             */
            context_mode?: "summarize" | "trim" | "off" | null;
            /**
             * @description Language
             * @enum {string|null}
             */
            language?: "en" | "zh" | null;
            /**
             * @description Who accepts background work
             * @enum {string|null}
             */
            review?: "lead" | "user" | null;
        };
        /** @description All that a form for the settings needs. */
        SettingsSchema: {
            /** @description Every setting. */
            fields: components["schemas"]["Field"][];
            /** @description The shared models to offer, the operator's first. */
            models: string[];
            /** @description What a user who has chosen nothing gets on this server. */
            defaults: components["schemas"]["Settings"];
            /** @description The most that the operator allows a limit to be, by its key. Such a limit cannot be 0. */
            ceilings: {
                [key: string]: number;
            };
        };
        /**
         * @description Why the runtime posted something.
         * @enum {string}
         */
        Source: "steering" | "runtime" | "review" | "instructions";
        /** @description A stretch of time on the work clock. */
        Span: {
            /** @description What it was spent on. */
            kind: components["schemas"]["SpanKind"];
            /**
             * Format: int64
             * @description Its start.
             */
            from: number;
            /**
             * Format: int64
             * @description Its end.
             */
            to: number;
        };
        /**
         * @description What an agent can spend time on.
         * @enum {string}
         */
        SpanKind: "run" | "slot" | "permit" | "model" | "backoff" | "tool" | "check" | "children";
        /** @description Model calls and what they cost: replies, routing, compaction, paid retries and the search for a refused part. */
        Spending: {
            /**
             * Format: int64
             * @description How many calls.
             */
            calls: number;
            /** @description Their tokens and cost. */
            usage: components["schemas"]["Usage"];
        };
        /**
         * @description Where a run stands. The runtime sets it from how the run ended, never from what the model claims.
         * @enum {string}
         */
        Status: "queued" | "working" | "completed" | "conflict" | "empty" | "truncated" | "step_limit" | "stuck" | "failed" | "cancelled" | "superseded" | "out_of_budget";
        /** @description Words for a working sub-agent. */
        Steering: {
            /** @description What it reads before its next model call. */
            message: string;
        };
        /** @description Why a run must end early. */
        Stop: components["schemas"]["ReasonText"] & {
            /** @description The status that it ends with. On the lead, `cancelled` and `out_of_budget` stop the whole tree. */
            status: components["schemas"]["Status"];
        };
        /**
         * @description How a sub-agent was given work.
         * @enum {string}
         */
        TaskKind: "blocking" | "background" | "sent_back" | "resumed";
        /** @description Something to tell a person: the English, and the code and arguments from which other languages are worded. */
        Text: {
            /** @description In English. */
            text: string;
            /** @description Its code in the catalogue. Without one, `text` is shown in every language. */
            code?: string | null;
            /** @description What the message is filled in with. */
            args?: {
                [key: string]: components["schemas"]["Argument"];
            };
        };
        /**
         * @description How hard a model should reason.
         * @enum {string}
         */
        Thinking: "auto" | "off" | "low" | "medium" | "high";
        /** @description Where one attempt at a model call spent its time. */
        Timing: {
            /**
             * Format: int64
             * @description Waiting for a permit.
             */
            queued_ms: number;
            /**
             * Format: int64
             * @description In the model.
             */
            model_ms: number;
        };
        /** @description A model's request to run a tool. */
        ToolCall: {
            /** @description Unique within its reply. */
            id: string;
            /** @description The tool's name. */
            name: string;
            /** @description JSON as the model wrote it, which may be malformed. */
            arguments: string;
        };
        /** @description A tool, as a model is told of it. */
        ToolSpec: {
            /** @description Letters, digits, `_` and `-`; at most 64, starting with a letter. */
            name: string;
            /** @description What it does and when to use it. */
            description: string;
            /** @description A JSON Schema of its arguments. */
            parameters: unknown;
        };
        /** @description Something that happened in a session. */
        Update: ({
            /** @description The new words. */
            text: string;
            /** @description The bytes of this attempt that came before them. */
            offset: number;
            /** @enum {string} */
            type: "text";
        } | {
            agent: components["schemas"]["AgentId"];
            /** @enum {string} */
            type: "waiting";
        } | {
            agent: components["schemas"]["AgentId"];
            /** @enum {string} */
            type: "asking";
        } | (components["schemas"]["ErrorText"] & {
            /** @enum {string} */
            type: "trouble";
        })) | components["schemas"]["Entry"];
        /** @description A file that has been stored. */
        Uploaded: {
            /** @description What to name among a message's `attachments`. */
            path: string;
        };
        /** @description Tokens spent. */
        Usage: {
            /**
             * Format: int64
             * @description All input tokens, cached ones included.
             */
            input: number;
            /**
             * Format: int64
             * @description Output tokens, reasoning included.
             */
            output: number;
            /**
             * Format: int64
             * @description The part of `input` that was read from the provider's cache.
             */
            cached?: number;
            /**
             * Format: int64
             * @description The part of `input` that was written to the provider's cache.
             */
            cache_written?: number;
            /**
             * Format: int64
             * @description The price in billionths of a US dollar, where it is known.
             */
            nanodollars?: number | null;
        };
        /** @description What one user is using now. */
        UserFigures: components["schemas"]["Census"] & {
            /** @description Their calls on the shared model. */
            shared: components["schemas"]["LaneFigures"];
            /** @description Their calls on their own. */
            personal: components["schemas"]["LaneFigures"];
            /** @description The limit learned for the model that they use, once it has been called. */
            learned_limit?: number | null;
            /**
             * Format: int64
             * @description Their daily allowance on the shared key, if there is one.
             */
            daily_tokens?: number | null;
            /**
             * Format: int64
             * @description How much of that they have used.
             */
            tokens_today?: number | null;
        };
        /** @description What a person said. */
        UserMessage: {
            /** @description Their words and pictures. */
            content: components["schemas"]["Content"];
            /** @description The time where they are, as the model reads it. */
            local_time: string;
            /** @description Files of the workspace that came with it. */
            attachments?: string[];
            /** @description For each attached image that the model cannot be shown, a sentence that says why. */
            unseen?: string[];
            /** @description Who spoke, where several people share a session. */
            speaker?: string | null;
            /** @description Where a front end sends the answers. The runtime does not read it. */
            reply_to?: string | null;
            expansion?: components["schemas"]["Expansion"] | null;
        };
        /**
         * @description What becomes of the work on a goal.
         * @enum {string}
         */
        Verdict: "accept" | "send_back" | "drop";
        /** @description What a person sees of a session at one moment. */
        View: {
            /**
             * Format: int64
             * @description The position of the last journal entry that it reflects.
             */
            position: number;
            /** @description How the session as a whole stands. */
            status: components["schemas"]["SessionStatus"];
            /** @description The reply that the lead is writing, so far. */
            draft: string;
            /** @description The lead and its sub-agents. */
            agents: {
                [key: string]: components["schemas"]["AgentView"];
            };
            /** @description The goals, closed ones included. */
            goals: {
                [key: string]: components["schemas"]["GoalView"];
            };
            /** @description All that has happened. It stays empty for a reader who asked only for the present. */
            history: components["schemas"]["History"];
        };
        /** @description One change to a view. */
        ViewChange: {
            status: components["schemas"]["SessionStatus"];
            /** @enum {string} */
            type: "status";
        } | {
            text: string;
            /** @enum {string} */
            type: "text";
        } | {
            /** @enum {string} */
            type: "text_cleared";
        } | {
            agent: components["schemas"]["AgentView"];
            /** @enum {string} */
            type: "agent";
        } | {
            goal: components["schemas"]["GoalView"];
            /** @enum {string} */
            type: "goal";
        } | {
            agent: components["schemas"]["AgentId"];
            item: components["schemas"]["Item"];
            /** @enum {string} */
            type: "item";
        } | {
            agent: components["schemas"]["AgentId"];
            /** Format: int64 */
            reply: number;
            index: number;
            name: string;
            progress: components["schemas"]["CallProgress"];
            /** @enum {string} */
            type: "call";
        } | {
            agent: components["schemas"]["AgentId"];
            span: components["schemas"]["Span"];
            /** @enum {string} */
            type: "span";
        } | {
            goal_id: components["schemas"]["GoalId"];
            step: components["schemas"]["GoalStep"];
            /** @enum {string} */
            type: "goal_step";
        } | {
            /** Format: int64 */
            at: number;
            /** @enum {string} */
            type: "pause";
        };
        /** @description An event of a session's view stream. */
        ViewEvent: {
            view: components["schemas"]["View"];
            /** Format: int64 */
            at: number;
            /** @enum {string} */
            type: "view";
        } | {
            update: components["schemas"]["ViewUpdate"];
            /** @enum {string} */
            type: "update";
        };
        /** @description All that one journal entry or one live signal changed. */
        ViewUpdate: {
            /**
             * Format: int64
             * @description The position of the journal that the view reflects afterwards.
             */
            position: number;
            /**
             * Format: int64
             * @description When it happened, in milliseconds since 1970.
             */
            at: number;
            /** @description The changes, to be applied in order. */
            changes: components["schemas"]["ViewChange"][];
        };
        /** @description A part of a history that is no longer sent. */
        Withdrawal: {
            /** @description The place of its message in the history. */
            message: number;
            /** @description Which of that message's images it is. With none, it is the message's text. */
            image?: number | null;
            /** @description What the model reads in its place. */
            note: string;
        };
        /** @description A clock that counts milliseconds only while some run is live. */
        WorkClock: {
            /**
             * Format: int32
             * @description The runs that are queued or at work. The clock stands still while there are none.
             */
            live_runs: number;
            /**
             * Format: int64
             * @description What it read at the latest entry.
             */
            worked_ms: number;
            /**
             * Format: int64
             * @description While it runs, it reads the milliseconds since 1970 less this.
             */
            offset_ms: number;
        };
    };
    responses: never;
    parameters: never;
    requestBodies: never;
    headers: never;
    pathItems: never;
}
export type $defs = Record<string, never>;
export interface operations {
    get_health: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Health"];
                };
            };
            /** @description The request is at fault. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
            /** @description The server or the work failed. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
        };
    };
    follow_link: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description From an answer of `/v1/chat/completions`. */
                link: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/octet-stream": components["schemas"]["FileContent"];
                };
            };
            /** @description The request is at fault. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
            /** @description The server or the work failed. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
        };
    };
    get_metrics: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/openmetrics-text": string;
                };
            };
            /** @description The request is at fault. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
            /** @description The server or the work failed. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
        };
    };
    get_readiness: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Health"];
                };
            };
            /** @description The request is at fault. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
            /** @description The server or the work failed. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
        };
    };
    list_approvals: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["OpenApproval"][];
                };
            };
            /** @description The request is at fault. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
            /** @description The server or the work failed. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
        };
    };
    decide_approval: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description As it was listed. */
                id: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Decision"];
            };
        };
        responses: {
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description The request is at fault. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
            /** @description The server or the work failed. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
        };
    };
    create_chat_completion: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["ChatRequest"];
            };
        };
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ChatCompletion"];
                    "text/event-stream": components["schemas"]["ChatChunk"];
                };
            };
            /** @description The request is at fault. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
            /** @description The server or the work failed. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
        };
    };
    download: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description From the workspace's root. Its slashes may be percent-encoded or not. */
                path: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/octet-stream": components["schemas"]["FileContent"];
                };
            };
            /** @description The request is at fault. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
            /** @description The server or the work failed. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
        };
    };
    upload: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description From the workspace's root. Its slashes may be percent-encoded or not. */
                path: string;
            };
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/octet-stream": components["schemas"]["FileContent"] | null;
            };
        };
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Uploaded"];
                };
            };
            /** @description The request is at fault. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
            /** @description The server or the work failed. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
        };
    };
    get_me: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Me"];
                };
            };
            /** @description The request is at fault. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
            /** @description The server or the work failed. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
        };
    };
    list_models: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ModelList"];
                };
            };
            /** @description The request is at fault. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
            /** @description The server or the work failed. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
        };
    };
    get_model: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ListedModel"];
                };
            };
            /** @description The request is at fault. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
            /** @description The server or the work failed. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
        };
    };
    get_roles: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Roles"];
                };
            };
            /** @description The request is at fault. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
            /** @description The server or the work failed. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
        };
    };
    list_sessions: {
        parameters: {
            query?: {
                /** @description The `next_cursor` of the page before. */
                cursor?: string;
                /** @description The most sessions in the page. */
                limit?: number;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["SessionPage"];
                };
            };
            /** @description The request is at fault. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
            /** @description The server or the work failed. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
        };
    };
    get_session: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The caller's own name for the session: one line, in any script. */
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Overview"];
                };
            };
            /** @description The request is at fault. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
            /** @description The server or the work failed. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
        };
    };
    delete_session: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The caller's own name for the session: one line, in any script. */
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description The request is at fault. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
            /** @description The server or the work failed. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
        };
    };
    cancel: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The caller's own name for the session: one line, in any script. */
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Answer"];
                };
            };
            /** @description The request is at fault. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
            /** @description The server or the work failed. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
        };
    };
    list_changes: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The caller's own name for the session: one line, in any script. */
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ChangeList"];
                };
            };
            /** @description The request is at fault. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
            /** @description The server or the work failed. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
        };
    };
    get_change: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The caller's own name for the session: one line, in any script. */
                name: string;
                /** @description From the list of the session's changes. */
                change_id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Change"];
                };
            };
            /** @description The request is at fault. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
            /** @description The server or the work failed. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
        };
    };
    compact: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The caller's own name for the session: one line, in any script. */
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Answer"];
                };
            };
            /** @description The request is at fault. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
            /** @description The server or the work failed. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
        };
    };
    follow_events: {
        parameters: {
            query?: {
                /** @description The position after which to start. `Last-Event-ID` overrides it. */
                after?: number;
                /** @description How much to send; by default, everything. */
                detail?: "everything" | "replies";
            };
            header?: {
                /** @description The `id` of the last event received. */
                "Last-Event-ID"?: number;
            };
            path: {
                /** @description The caller's own name for the session: one line, in any script. */
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "text/event-stream": components["schemas"]["Update"];
                };
            };
            /** @description The request is at fault. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
            /** @description The server or the work failed. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
        };
    };
    get_goals: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The caller's own name for the session: one line, in any script. */
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "text/markdown": string;
                };
            };
            /** @description The request is at fault. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
            /** @description The server or the work failed. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
        };
    };
    get_diff: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The caller's own name for the session: one line, in any script. */
                name: string;
                /** @description An open goal's name or id. */
                goal: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Diff"];
                };
            };
            /** @description The request is at fault. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
            /** @description The server or the work failed. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
        };
    };
    review: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The caller's own name for the session: one line, in any script. */
                name: string;
                /** @description An open goal's name or id. */
                goal: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["NewReview"];
            };
        };
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Answer"];
                };
            };
            /** @description With `wait` false: a `command_ended` event has the answer. */
            202: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Receipt"];
                };
            };
            /** @description The request is at fault. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
            /** @description The server or the work failed. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
        };
    };
    steer: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The caller's own name for the session: one line, in any script. */
                name: string;
                /** @description An open goal's name or id. */
                goal: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Steering"];
            };
        };
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Answer"];
                };
            };
            /** @description The request is at fault. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
            /** @description The server or the work failed. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
        };
    };
    send_message: {
        parameters: {
            query?: never;
            header?: {
                /** @description A session takes one message with each key, however often it is sent. */
                "Idempotency-Key"?: string;
            };
            path: {
                /** @description The caller's own name for the session: one line, in any script. */
                name: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["NewMessage"];
            };
        };
        responses: {
            /** @description With `wait`: the session is at rest. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Outcome"];
                };
            };
            /** @description The message is stored. */
            202: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Receipt"];
                };
            };
            /** @description The request is at fault. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
            /** @description The server or the work failed. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
        };
    };
    redo: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The caller's own name for the session: one line, in any script. */
                name: string;
            };
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["Reversal"] | null;
            };
        };
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Answer"];
                };
            };
            /** @description The request is at fault. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
            /** @description The server or the work failed. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
        };
    };
    resume: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The caller's own name for the session: one line, in any script. */
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Answer"];
                };
            };
            /** @description The request is at fault. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
            /** @description The server or the work failed. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
        };
    };
    undo: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The caller's own name for the session: one line, in any script. */
                name: string;
            };
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["Reversal"] | null;
            };
        };
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Answer"];
                };
            };
            /** @description The request is at fault. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
            /** @description The server or the work failed. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
        };
    };
    follow_view: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The caller's own name for the session: one line, in any script. */
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "text/event-stream": components["schemas"]["ViewEvent"];
                };
            };
            /** @description The request is at fault. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
            /** @description The server or the work failed. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
        };
    };
    get_settings: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Settings"];
                };
            };
            /** @description The request is at fault. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
            /** @description The server or the work failed. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
        };
    };
    change_settings: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["SettingsChanges"];
            };
        };
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Settings"];
                };
            };
            /** @description The request is at fault. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
            /** @description The server or the work failed. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
        };
    };
    get_personal_model: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["PersonalModelInfo"] | null;
                };
            };
            /** @description The request is at fault. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
            /** @description The server or the work failed. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
        };
    };
    set_personal_model: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["PersonalModel"];
            };
        };
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["PersonalModelInfo"];
                };
            };
            /** @description The request is at fault. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
            /** @description The server or the work failed. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
        };
    };
    delete_personal_model: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description The request is at fault. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
            /** @description The server or the work failed. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
        };
    };
    get_settings_schema: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["SettingsSchema"];
                };
            };
            /** @description The request is at fault. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
            /** @description The server or the work failed. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
        };
    };
    get_usage: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["UserFigures"];
                };
            };
            /** @description The request is at fault. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
            /** @description The server or the work failed. */
            "5XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failure"];
                };
            };
        };
    };
}
