<?php

// Loaded first by every PHP process. It makes PHPUnit write a log that grows as its tests run.

(function () {
    $words = $_SERVER['argv'] ?? [];
    if (!preg_match('~(^|/)phpunit(-[\d.]+)?(\.phar)?$~', $words[0] ?? '')) {
        return;
    }
    // A runner that a test starts is that test's business.
    $outer = ['FORNAX_TEST_RUNNER', 'CARGO_MANIFEST_DIR', 'CTEST_INTERACTIVE_DEBUG_MODE', 'MESON_TEST_ITERATION'];
    if (array_filter($outer, 'getenv')) {
        return;
    }
    if (preg_grep('~^(-h$|--(help|version|atleast-version|check-version|list-|log-teamcity|migrate|warm))~', $words)) {
        return;
    }
    putenv('FORNAX_TEST_RUNNER=phpunit');
    $log = __DIR__ . '/phpunit-' . uniqid('', true) . '.log';
    touch($log);
    $settings = __DIR__ . '/settings.json';
    $only = is_file($settings) ? json_decode(file_get_contents($settings), true)['only'] : [];
    array_splice($words, 1, 0, array_merge(['--log-teamcity', $log], $only['phpunit'] ?? []));
    $_SERVER['argv'] = $words;

    file_put_contents('php://stderr', "# fornax-acquire-exec: begin\n");
    register_shutdown_function(function () use ($log) {
        // With no test to run, PHPUnit 9 logs nothing, as it does when it is ended while it loads them.
        if (class_exists('PHPUnit\Framework\TestResult', false) && filesize($log) === 0) {
            file_put_contents($log, "##teamcity[testCount count='0']\n");
        }
        file_put_contents('php://stderr', "# fornax-acquire-exec: end\n");
    });
})();
