#include "io/remote/s3_account.h"

#include <stdlib.h>
#include <strings.h>

#include "base/text.h"
#include "base/url.h"
#include "io/remote/account_file.h"
#include "io/remote/aws_config.h"

/* The sections that may describe one profile, by rank. Both titles are taken in both files. */
typedef struct {
    const char *variable; /* that chose it, or NULL */
    const char *name;
    Bytes config;
    AwsSection sections[4];
    Arena *arena;
} Profile;

static const char *either(const char *first, const char *second) {
    return first ? first : second;
}

static void read_aws_file(const char *variable, const char *usual_path, Buffer *text,
                          Arena *arena) {
    const char *path = either(variable_text(variable), usual_path), *home = variable_text("HOME");
    if (home && strncmp(path, "~/", 2) == 0)
        path = arena_format(arena, "%s%s", home, path + 1);
    account_file_read(path, text);
}

static const char *profile_value(const Profile *profile, const char *group, const char *key) {
    const char *value = NULL;
    for (size_t i = 0; !value && i < COUNT_OF(profile->sections); i++)
        value = aws_section_value(&profile->sections[i], group, key, profile->arena);
    return value;
}

static const char *setting(const Profile *profile, const char *variable, const char *key) {
    return either(variable_text(variable), profile_value(profile, NULL, key));
}

static bool is_true(const char *text) {
    return text && strcasecmp(text, "true") == 0;
}

/* Keys come all from one place, so that none gets another's token. */
static bool choose_keys(S3Account *account, const Profile *profile, Error *error) {
    account->key = variable_text("AWS_ACCESS_KEY_ID");
    account->secret = variable_text("AWS_SECRET_ACCESS_KEY");
    account->token =
        either(variable_text("AWS_SESSION_TOKEN"), variable_text("AWS_SECURITY_TOKEN"));
    if (!account->key != !account->secret)
        return FAIL(error, ERROR_USAGE,
                    "only one of AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY is set; set both");
    Arena *arena = profile->arena;
    for (size_t i = 0; !account->key && !account->secret && i < COUNT_OF(profile->sections); i++) {
        const AwsSection *section = &profile->sections[i];
        account->key = aws_section_value(section, NULL, "aws_access_key_id", arena);
        account->secret = aws_section_value(section, NULL, "aws_secret_access_key", arena);
        account->token = either(aws_section_value(section, NULL, "aws_session_token", arena),
                                aws_section_value(section, NULL, "aws_security_token", arena));
    }
    if (!account->key != !account->secret)
        return FAIL(error, ERROR_USAGE,
                    "the AWS profile '%s' has only one of aws_access_key_id and "
                    "aws_secret_access_key; add the other",
                    profile->name);
    account->key_command = account->key ? NULL : profile_value(profile, NULL, "credential_process");
    return account->key || account->key_command || !profile->variable ||
           FAIL(error, ERROR_USAGE,
                "%s: the credentials file has no keys for '%s'; add them or a credential_process, "
                "or set "
                "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY",
                profile->variable, profile->name);
}

static bool choose_endpoint(S3Account *account, const Profile *profile, Error *error) {
    account->endpoint = NULL;
    if (is_true(setting(profile, "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS",
                        "ignore_configured_endpoint_urls")))
        return true;
    const char *endpoint =
        either(variable_text("AWS_ENDPOINT_URL_S3"), variable_text("AWS_ENDPOINT_URL"));
    AwsSection services = {profile->config, "services", profile_value(profile, NULL, "services")};
    if (!endpoint && services.name) {
        if (!aws_section_exists(&services))
            return FAIL(
                error, ERROR_USAGE,
                "the AWS profile '%s' names [services %s], which the config file lacks; add it",
                profile->name, services.name);
        endpoint = aws_section_value(&services, "s3", "endpoint_url", profile->arena);
    }
    /* The nested forms are those of the AWS CLI's endpoint plug-in, which stores document. */
    endpoint = either(either(endpoint, profile_value(profile, NULL, "endpoint_url")),
                      either(profile_value(profile, "s3", "endpoint_url"),
                             profile_value(profile, "s3api", "endpoint_url")));
    account->endpoint = endpoint;
    return !endpoint || url_is_http(bytes_of_text(endpoint)) ||
           FAIL(error, ERROR_USAGE,
                "AWS_ENDPOINT_URL, or the profile's endpoint_url: must start with http:// or "
                "https://");
}

static bool choose_style(S3Account *account, const Profile *profile, Error *error) {
    static const char *const STYLES[] = {
        [S3_STYLE_AUTO] = "auto", [S3_STYLE_VIRTUAL] = "virtual", [S3_STYLE_PATH] = "path"};
    const char *style = either(profile_value(profile, "s3", "addressing_style"), "auto");
    for (size_t i = 0; i < COUNT_OF(STYLES); i++) {
        account->style = (S3AddressingStyle)i;
        if (strcmp(style, STYLES[i]) == 0)
            return true;
    }
    return FAIL(error, ERROR_USAGE,
                "the AWS profile '%s' has addressing_style '%s'; write auto, virtual or path",
                profile->name, style);
}

static bool choose(S3Account *account, const Profile *profile, Error *error) {
    account->region = either(variable_text("AWS_REGION"),
                             either(setting(profile, "AWS_DEFAULT_REGION", "region"), "us-east-1"));
    account->ca_bundle = setting(profile, "AWS_CA_BUNDLE", "ca_bundle");
    account->uses_fips = is_true(setting(profile, "AWS_USE_FIPS_ENDPOINT", "use_fips_endpoint"));
    account->uses_dualstack =
        is_true(either(profile_value(profile, "s3", "use_dualstack_endpoint"),
                       setting(profile, "AWS_USE_DUALSTACK_ENDPOINT", "use_dualstack_endpoint")));
    return choose_keys(account, profile, error) && choose_endpoint(account, profile, error) &&
           choose_style(account, profile, error);
}

static Profile profile_in(Bytes credentials, Bytes config, Arena *arena) {
    const char *variable = variable_text("AWS_PROFILE") ? "AWS_PROFILE" : "AWS_DEFAULT_PROFILE";
    const char *name = either(variable_text(variable), "default");
    return (Profile){variable_text(variable) ? variable : NULL,
                     name,
                     config,
                     {{credentials, NULL, name},
                      {credentials, "profile", name},
                      {config, "profile", name},
                      {config, NULL, name}},
                     arena};
}

bool s3_account_load(S3Account *account, Error *error) {
    Buffer credentials = {0}, config = {0};
    Arena *arena = &account->arena;
    read_aws_file("AWS_SHARED_CREDENTIALS_FILE", "~/.aws/credentials", &credentials, arena);
    read_aws_file("AWS_CONFIG_FILE", "~/.aws/config", &config, arena);
    Profile profile = profile_in(buffer_bytes(&credentials), buffer_bytes(&config), arena);
    bool ok = choose(account, &profile, error);
    buffer_free(&credentials);
    buffer_free(&config);
    if (!ok)
        account->region = NULL;
    return ok;
}

void s3_account_free(S3Account *account) {
    arena_free(&account->arena);
    *account = (S3Account){0};
}
